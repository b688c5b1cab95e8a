# What the three roles and review share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: intake}}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: intake
          env:
            - {name: INTAKE_HTTP_HOST, value: 0.0.0.0}
            - {name: INTAKE_HTTP_PORT, value: "9464"}
            - name: INTAKE_STORE_URL
              valueFrom: {secretKeyRef: {name: intake-store, key: url}}
            - name: AWS_DEFAULT_REGION
              valueFrom: {secretKeyRef: {name: intake-store, key: region}}
            - name: AWS_ENDPOINT_URL
              valueFrom: {secretKeyRef: {name: intake-store, key: endpoint, optional: true}}
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: intake-store, key: access-key, optional: true}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: intake-store, key: secret-key, optional: true}}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
