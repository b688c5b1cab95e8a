# What the three roles, review and the topic job share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # Else a Service named intake-http would set INTAKE_HTTP_PORT, and so on.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: intake
          image: intake:0.4.0
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: intake-settings}
          env:
            - name: INTAKE_KAFKA_BOOTSTRAP
              valueFrom: {secretKeyRef: {name: intake-kafka, key: bootstrap}}
            - name: INTAKE_KAFKA_USERNAME
              valueFrom: {secretKeyRef: {name: intake-kafka, key: username}}
            - name: INTAKE_KAFKA_PASSWORD
              valueFrom: {secretKeyRef: {name: intake-kafka, key: password}}
            - name: INTAKE_KAFKA_CA_FILE
              value: /etc/intake/kafka/ca.crt
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: kafka-ca, mountPath: /etc/intake/kafka, readOnly: true}
      volumes:
        # Read keeps here the files that it is working on: 2 × workers + 4, of INTAKE_MAX_BYTES each.
        - name: tmp
          emptyDir: {sizeLimit: 16Gi}
        - name: kafka-ca
          secret:
            secretName: intake-kafka
            items: [{key: ca.crt, path: ca.crt}]
