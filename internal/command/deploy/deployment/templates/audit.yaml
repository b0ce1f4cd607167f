{{template "recording" "audit"}}

log_dir: log
# Keep a retired key here for as long as the log holds records that it signed.
writer_keys:
  gateway: [writers/gateway.pub]
  orchestrator: [writers/orchestrator.pub]
  privacy: [writers/privacy.pub]
  reident: [writers/reident.pub]
  audit: [writers/audit.pub]
  proofs: [writers/proofs.pub]

# The log's name in its checkpoints. It can never change.
origin: dataprism.local/{{.Name}}
checkpoint_dir: checkpoints
checkpoint_key_file: checkpoint.key
checkpoint_keys: [checkpoint.pub]
witnesses:
  - {url: "http://{{address "witness"}}", key_file: witness.vkey}
