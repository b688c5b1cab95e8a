# The review page. It answers only a proxy that knows the secret: see docs/review.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake-review
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: review}
  template:
    metadata:
      labels: {app.kubernetes.io/component: review}
    spec:
      containers:
        - name: intake
          args: [review, --host, 0.0.0.0, --port, "8400"]
          env:
            - {name: INTAKE_REVIEW_LOGIN, value: proxy}
            - name: INTAKE_REVIEW_URL
              valueFrom: {secretKeyRef: {name: intake-review, key: url}}
            - name: INTAKE_REVIEW_SECRET
              valueFrom: {secretKeyRef: {name: intake-review, key: secret}}
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: intake-redis, key: password}}
            - name: INTAKE_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@intake-redis:6379/0
          ports:
            - {name: web, containerPort: 8400}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: intake-review
spec:
  selector: {app.kubernetes.io/name: intake, app.kubernetes.io/component: review}
  ports:
    - {name: web, port: 8400, targetPort: web}
