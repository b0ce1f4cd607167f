{{template "recording" "orchestrator"}}

listen: {{address "orchestrator"}}
privacy: {{address "privacy"}}
catalog_dir: ../catalog
grant_key_file: grant.key
