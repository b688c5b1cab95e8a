apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: intake

resources:
  - ../base

patches:
  - path: read.yaml
  - target: {kind: ScaledObject, name: intake-read}
    patch: |
      - {op: replace, path: /spec/maxReplicaCount, value: 4}
      - {op: replace, path: /spec/triggers/0/metadata/lagThreshold, value: "3000"}
