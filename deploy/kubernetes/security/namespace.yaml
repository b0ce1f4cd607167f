apiVersion: v1
kind: Namespace
metadata:
  name: dataprism-security
  labels: {pod-security.kubernetes.io/enforce: restricted}
