apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: intake-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: intake-kafka, key: username}
    - {parameter: password, name: intake-kafka, key: password}
    - {parameter: ca, name: intake-kafka, key: ca.crt}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: intake-read
spec:
  scaleTargetRef: {name: intake-read}
  minReplicaCount: 1
  maxReplicaCount: 24
  triggers:
    - type: kafka
      metadata: {topic: intake.pages, consumerGroup: intake-read, lagThreshold: "500"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: intake-assemble
spec:
  scaleTargetRef: {name: intake-assemble}
  minReplicaCount: 1 # Never 0: it closes silent batches, which make no lag.
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata: {topic: intake.readings, consumerGroup: intake-assemble, lagThreshold: "5000"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: intake-publish
spec:
  scaleTargetRef: {name: intake-publish}
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: kafka
      metadata: {topic: intake.assembled, consumerGroup: intake-publish, lagThreshold: "500"}
