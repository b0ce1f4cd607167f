# The table in docs/deployment.md. What is outside Data Prism is found by the
# label dataprism/role on its namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dns}
spec:
  podSelector:
    matchExpressions:
      - {key: dataprism/role, operator: In, values: [reident]}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {k8s-app: kube-dns}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: reident}
spec:
  podSelector: {matchLabels: {dataprism/role: reident}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: security-team}}
      ports: [{port: service}]
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: bus}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism}}
        - namespaceSelector: {matchLabels: {dataprism/role: issuer}}
        - podSelector: {matchLabels: {dataprism/role: privacy}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism}}
        - podSelector: {matchLabels: {dataprism/role: witness}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: witness}
spec:
  podSelector: {matchLabels: {dataprism/role: witness}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: audit}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism}}
        - podSelector: {matchLabels: {dataprism/role: reident}}
        - namespaceSelector: {matchLabels: {dataprism/role: security-team}}
      ports: [{port: service}]
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
