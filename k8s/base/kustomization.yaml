apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: intake

resources:
  - roles.yaml
  - review.yaml
  - topics.yaml
  - redis.yaml
  - scaling.yaml
  - disruption.yaml
  - network.yaml
  - monitoring.yaml

labels:
  - pairs: {app.kubernetes.io/name: intake}
    includeTemplates: true

configMapGenerator:
  - name: intake-settings
    literals:
      - INTAKE_KAFKA_PROTOCOL=SASL_SSL
      - INTAKE_KAFKA_MECHANISM=SCRAM-SHA-512
      # A node's own credentials are never borrowed.
      - AWS_EC2_METADATA_DISABLED=true
      # Some S3 servers refuse the checksum headers that the client sends by default.
      - AWS_REQUEST_CHECKSUM_CALCULATION=when_required
      - AWS_RESPONSE_CHECKSUM_VALIDATION=when_required
  - name: intake-redis
    files: [redis.conf]

patches:
  - path: every-pod.yaml
    target: {kind: Deployment|Job}
  - path: every-role.yaml
    target: {kind: Deployment}
  - path: every-scaler.yaml
    target: {kind: ScaledObject}
