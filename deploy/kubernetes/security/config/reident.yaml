version: 1
identity: {ca_file: /secrets/ca.crt, cert_file: /secrets/tls.crt, key_file: /secrets/tls.key}
ops_listen: 0.0.0.0:9090
bus:
  - tls://bus-0.bus.dataprism.svc:4222
  - tls://bus-1.bus.dataprism.svc:4222
  - tls://bus-2.bus.dataprism.svc:4222
audit_key_file: /secrets/audit.key

listen: 0.0.0.0:8443
url: https://reident.example.com
tls: {cert_file: /secrets/public.crt, key_file: /secrets/public.key}
auth:
  issuer: https://login.example.com
  audiences: [dataprism-reident]
console: {client_id: dataprism-console}
cli: {client_id: dataprism-cli}
privacy: privacy.dataprism.svc:8443
# If the policy has desk, set this and add the component desk to your overlay.
#orchestrator: dns:///orchestrator.dataprism.svc:8443
witness: {url: "https://witness.dataprism-security.svc:8443", origin: dataprism.example.com/log, key_file: /secrets/witness.vkey}
# As privacy and the gateway have them: a case's scope is derived from both.
deployment: example
mcp_issuer: https://login.example.com
mcp_audiences: [dataprism-mcp]
purposes: [support, fraud-review]
# Where auth names a tenant claim, people see and decide only what is their own tenant's.
confine_tenants: true
store_file: /state/reident.db
journal_file: /journal/reident.journal
store_key_files: [/secrets/store.key]
index_key_files: [/secrets/index.key]
privacy_key_files: [/secrets/privacy.pub]
