version: 1
identity: {ca_file: /secrets/ca.crt, cert_file: /secrets/tls.crt, key_file: /secrets/tls.key}
ops_listen: 0.0.0.0:9090
bus:
  - tls://bus-0.bus.dataprism.svc:4222
  - tls://bus-1.bus.dataprism.svc:4222
  - tls://bus-2.bus.dataprism.svc:4222
audit_key_file: /secrets/audit.key

listen: 0.0.0.0:8443
privacy: dns:///privacy.dataprism.svc:8443
catalog_dir: /catalog
grant_key_file: /secrets/grant.key
