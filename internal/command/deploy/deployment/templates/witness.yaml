{{template "head" "witness"}}

listen: {{address "witness"}}
url: http://{{address "witness"}}
name: dataprism.local/witness
key_file: cosign.key
store_dir: store
# Each log's origin, and the public keys that sign its checkpoints.
logs:
  dataprism.local/{{.Name}}: [log.pub]
