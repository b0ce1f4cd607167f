version: 1
identity: {ca_file: /secrets/ca.crt, cert_file: /secrets/tls.crt, key_file: /secrets/tls.key}
ops_listen: 0.0.0.0:9090
bus:
  - tls://bus-0.bus.dataprism.svc:4222
  - tls://bus-1.bus.dataprism.svc:4222
  - tls://bus-2.bus.dataprism.svc:4222
audit_key_file: /secrets/audit.key

listen: 0.0.0.0:8443
# Part of every scope id: changing it changes every pseudonym.
deployment: example
policy_file: /policy/policy.yaml
catalog_dir: /catalog
pseudonym_key_files: [/secrets/pseudonym.key]
grant_key_file: /secrets/grant.key
call_key_file: /secrets/call.key
reidentification: {public_key_file: /secrets/reident-index.pub}
