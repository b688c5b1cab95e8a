apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intake-deny
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: intake}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intake-clients
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: intake}
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [read, assemble, publish, review, topics]
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
      ports: [{port: http}]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # Kafka and the store, in the cluster or outside it. Narrow this to their addresses.
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
      ports: [{port: 9092, endPort: 9096}, {port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intake-assemble
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: intake}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [assemble, review]}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: redis}
      ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intake-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: redis}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: intake}
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [assemble, review]}
      ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: intake-review
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: review}
  policyTypes: [Ingress]
  ingress:
    # Label the namespace of your authenticating proxy so.
    - from:
        - namespaceSelector: {matchLabels: {intake-review-proxy: "true"}}
      ports: [{port: web}]
