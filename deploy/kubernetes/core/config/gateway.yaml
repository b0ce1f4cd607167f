version: 1
identity: {ca_file: /secrets/ca.crt, cert_file: /secrets/tls.crt, key_file: /secrets/tls.key}
ops_listen: 0.0.0.0:9090
bus:
  - tls://bus-0.bus.dataprism.svc:4222
  - tls://bus-1.bus.dataprism.svc:4222
  - tls://bus-2.bus.dataprism.svc:4222
audit_key_file: /secrets/audit.key

listen: 0.0.0.0:8443
url: https://dataprism.example.com/mcp
tls: {cert_file: /secrets/public.crt, key_file: /secrets/public.key}
auth:
  issuer: https://login.example.com
  audiences: [dataprism-mcp]
privacy: dns:///privacy.dataprism.svc:8443
orchestrator: dns:///orchestrator.dataprism.svc:8443
