# Fill in each commented setting. The witness starts only once they are there.
version: 1
identity: {ca_file: ca.crt, cert_file: tls.crt, key_file: tls.key}
ops_listen: 127.0.0.1:9703

listen: 0.0.0.0:8703
#url: https://HOST:8703
tls: {cert_file: web.crt, key_file: web.key}
name: {{.Witness}}
key_file: cosign.key
store_dir: store
# From the platform team: the log's origin, and the key that signs its checkpoints.
#logs: {ORIGIN: [log.pub]}
