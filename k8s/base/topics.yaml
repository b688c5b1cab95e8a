apiVersion: batch/v1
kind: Job
metadata:
  name: intake-topics
spec:
  backoffLimit: 10
  # A Job can't be changed, so it must be gone before the next upgrade. Running it again is harmless.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/component: topics}
    spec:
      restartPolicy: Never
      containers:
        - name: intake
          args: [topics, --partitions, "24", --days, "14"]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
