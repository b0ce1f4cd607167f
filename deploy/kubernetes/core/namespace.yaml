apiVersion: v1
kind: Namespace
metadata:
  name: dataprism
  labels: {pod-security.kubernetes.io/enforce: restricted}
