# Only read uses a GPU. The other roles keep the small image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake-read
spec:
  strategy:
    # An upgrade must not wait for a spare GPU.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: intake
          image: intake-gpu:0.4.0
          env:
            - {name: INTAKE_DEVICE, value: cuda}
            # Two for each core, as one waits for the card while the other works.
            - {name: INTAKE_WORKERS, value: "14", valueFrom: null}
          resources:
            requests: {cpu: "7", memory: 8Gi}
            limits: {cpu: "7", memory: 56Gi, nvidia.com/gpu: 1}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Gi}
