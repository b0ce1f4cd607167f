# The table in docs/deployment.md. What is outside Data Prism is found by the
# label dataprism/role on its namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# A lookup can carry data out, so a detector gets none.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dns}
spec:
  podSelector:
    matchExpressions:
      - {key: dataprism/role, operator: In, values: [gateway, orchestrator, privacy, bus, audit, connector]}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {k8s-app: kube-dns}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway}
spec:
  podSelector: {matchLabels: {dataprism/role: gateway}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: client}}
      ports: [{port: service}]
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: privacy}}
        - podSelector: {matchLabels: {dataprism/role: orchestrator}}
        - podSelector: {matchLabels: {dataprism/role: bus}}
        - namespaceSelector: {matchLabels: {dataprism/role: issuer}}
        - namespaceSelector: {matchLabels: {dataprism/role: collector}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: orchestrator}
spec:
  podSelector: {matchLabels: {dataprism/role: orchestrator}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: gateway}}
      ports: [{port: service}]
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: privacy}}
        - podSelector: {matchLabels: {dataprism/role: bus}}
        - namespaceSelector: {matchLabels: {dataprism/role: source}}
        - podSelector: {matchLabels: {dataprism/role: connector}}
        - namespaceSelector: {matchLabels: {dataprism/role: collector}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: privacy}
spec:
  podSelector: {matchLabels: {dataprism/role: privacy}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: gateway}}
        - podSelector: {matchLabels: {dataprism/role: orchestrator}}
        - podSelector: {matchLabels: {dataprism/role: reident}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism-security}}
      ports: [{port: service}]
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: bus}}
        - podSelector: {matchLabels: {dataprism/role: detector}}
        - namespaceSelector: {matchLabels: {dataprism/role: collector}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: bus}
spec:
  podSelector: {matchLabels: {dataprism/role: bus}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: gateway}}
        - podSelector: {matchLabels: {dataprism/role: orchestrator}}
        - podSelector: {matchLabels: {dataprism/role: privacy}}
        - podSelector: {matchLabels: {dataprism/role: audit}}
        - podSelector: {matchLabels: {dataprism/role: reident}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism-security}}
      ports: [{port: service}]
    - from:
        - podSelector: {matchLabels: {dataprism/role: bus}}
      ports: [{port: route}]
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: bus}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: audit}
spec:
  podSelector: {matchLabels: {dataprism/role: audit}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {dataprism/role: monitoring}}
      ports: [{port: ops}]
  egress:
    - to:
        - podSelector: {matchLabels: {dataprism/role: bus}}
        - podSelector: {matchLabels: {dataprism/role: witness}}
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dataprism-security}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: detector}
spec:
  podSelector: {matchLabels: {dataprism/role: detector}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: privacy}}
      ports: [{port: service}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: connector}
spec:
  podSelector: {matchLabels: {dataprism/role: connector}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dataprism/role: orchestrator}}
      ports: [{port: service}]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {dataprism/role: source}}
