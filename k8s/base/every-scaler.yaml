# What the three ScaledObjects share.
- {op: add, path: /spec/triggers/0/authenticationRef, value: {name: intake-kafka}}
- {op: add, path: /spec/triggers/0/metadata/bootstrapServersFromEnv, value: INTAKE_KAFKA_BOOTSTRAP}
- {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
- {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512}
- {op: add, path: /spec/triggers/0/metadata/version, value: 3.6.0}
# KEDA's default, latest, sees no lag on a partition until the group has committed there.
- {op: add, path: /spec/triggers/0/metadata/offsetResetPolicy, value: earliest}
# Each change rebalances the whole group, so changes are few.
- op: add
  path: /spec/advanced
  value:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          policies: [{type: Pods, value: 4, periodSeconds: 60}]
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Percent, value: 50, periodSeconds: 300}]
