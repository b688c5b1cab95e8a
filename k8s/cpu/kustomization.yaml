apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: intake

resources:
  - ../base

configMapGenerator:
  - name: intake-settings
    behavior: merge
    literals:
      - INTAKE_DEVICE=cpu
