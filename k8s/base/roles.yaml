# What differs between the roles. KEDA owns their replica counts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake-read
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: read}
  template:
    metadata:
      labels: {app.kubernetes.io/component: read}
    spec:
      containers:
        - name: intake
          args: [serve, --role, read]
          env:
            - name: INTAKE_WORKERS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 2Gi}
            # Above workers × INTAKE_MAX_MEMORY, so that a greedy page costs a worker, not the pod.
            limits: {cpu: "2", memory: 9Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake-assemble
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: assemble}
  template:
    metadata:
      labels: {app.kubernetes.io/component: assemble}
    spec:
      containers:
        - name: intake
          args: [serve, --role, assemble]
          env:
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: intake-redis, key: password}}
            - name: INTAKE_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@intake-redis:6379/0
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 3Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake-publish
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: publish}
  template:
    metadata:
      labels: {app.kubernetes.io/component: publish}
    spec:
      containers:
        - name: intake
          args: [serve, --role, publish]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
