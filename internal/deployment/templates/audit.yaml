{{template "recording" "audit"}}

log_dir: log
# Keep a retired key here for as long as the log holds records that it signed.
writer_keys:
  gateway: [writers/gateway.pub]
  orchestrator: [writers/orchestrator.pub]
  privacy: [writers/privacy.pub]
  reident: [writers/reident.pub]
  audit: [writers/audit.pub]
