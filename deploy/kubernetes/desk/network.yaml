# Reident may call the orchestrator. Both namespaces deny by default, so each has to allow it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: desk, namespace: dataprism-security}
spec:
  podSelector: {matchLabels: {dataprism/role: reident}}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: orchestrator}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism}}
      ports: [{port: service}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: desk, namespace: dataprism}
spec:
  podSelector: {matchLabels: {dataprism/role: orchestrator}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: reident}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism-security}}
      ports: [{port: service}]
