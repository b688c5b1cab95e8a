apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: intake-read
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: read}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: intake-assemble
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: assemble}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: intake-publish
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: publish}
