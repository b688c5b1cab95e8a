apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: intake
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: intake}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [read, assemble, publish]}
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 30s}
---
# Each alert has an entry under "Alerts" in docs/deployment.md.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: intake
spec:
  groups:
    - name: intake
      rules:
        - alert: IntakeRoleDown
          expr: |
            absent(intake_heartbeat_seconds{stage="read"})
            or absent(intake_heartbeat_seconds{stage="assemble"})
            or absent(intake_heartbeat_seconds{stage="publish"})
            or time() - max by (stage) (intake_heartbeat_seconds) > 120
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No pod is working as {{ $labels.stage }}.
        - alert: IntakeOutage
          expr: sum(rate(intake_retries_total[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: Intake keeps waiting for Kafka, Redis or the store.
        - alert: IntakeRestarting
          expr: changes(process_start_time_seconds{job="intake"}[30m]) >= 3
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} keeps restarting."
        - alert: IntakeBacklog
          expr: sum by (stage) (intake_lag_messages) > 20000
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.stage }} is more than 20,000 messages behind."
        # Every pod exports these two gauges for all roles, so they cover a role that is down.
        - alert: IntakeMessagesExpiring
          expr: max by (stage) (intake_expiring_messages) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.stage }} has a backlog older than half of Kafka's retention."
        - alert: IntakeRetentionGap
          expr: max by (stage) (intake_retention_gaps) > 0
          labels: {severity: critical}
          annotations:
            summary: Kafka's retention deleted messages that {{ $labels.stage }} still needed.
        # A series begins at its first count, which increase() alone would miss.
        - alert: IntakeRejections
          expr: |
            sum by (reason) (
              increase(intake_rejections_total[30m]) > 0
              or (intake_rejections_total > 0 unless intake_rejections_total offset 30m)
            )
          labels: {severity: warning}
          annotations:
            summary: Messages were rejected as {{ $labels.reason }}.
        - alert: IntakeIncompleteBatches
          expr: |
            sum(
              increase(intake_batches_total{complete="false"}[30m]) > 0
              or (
                intake_batches_total{complete="false"} > 0
                unless intake_batches_total offset 30m
              )
            )
          labels: {severity: warning}
          annotations:
            summary: A batch closed without its end, or with pages missing.
        - alert: IntakeUnreadablePages
          expr: |
            sum(increase(intake_pages_total{outcome!="read"}[30m]))
            / sum(increase(intake_pages_total[30m])) > 0.02
            and sum(increase(intake_pages_total[30m])) >= 100
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: More than 2% of pages can't be read.
        - alert: IntakeReviewRate
          expr: |
            sum(increase(intake_documents_total{status="current", needs_review="true"}[1h]))
            / sum(increase(intake_documents_total{status="current"}[1h])) > 0.5
            and sum(increase(intake_documents_total{status="current"}[1h])) >= 100
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: More than half of the documents need review.
