version: 1
identity: {ca_file: /secrets/ca.crt, cert_file: /secrets/tls.crt, key_file: /secrets/tls.key}
ops_listen: 0.0.0.0:9090

listen: 0.0.0.0:4222
store_dir: /state/store
cluster:
  node: bus-2
  listen: 0.0.0.0:6222
  routes: ["bus-0.bus.dataprism.svc:6222", "bus-1.bus.dataprism.svc:6222"]
