version: 1
identity: {ca_file: /secrets/ca.crt, cert_file: /secrets/tls.crt, key_file: /secrets/tls.key}
ops_listen: 0.0.0.0:9090

listen: 0.0.0.0:8443
url: https://witness.dataprism-security.svc:8443
tls: {cert_file: /secrets/public.crt, key_file: /secrets/public.key}
name: dataprism.example.com/witness
key_file: /secrets/cosign.key
store_dir: /state/store
logs:
  dataprism.example.com/log: [/secrets/log.pub]
