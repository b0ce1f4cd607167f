{{template "recording" "gateway"}}

listen: {{address "gateway"}}
url: http://{{address "gateway"}}/mcp
auth:
  issuer: http://{{address "issuer"}}
  audiences: [dataprism-mcp]
  jwks_file: issuer.jwks
privacy: {{address "privacy"}}
orchestrator: {{address "orchestrator"}}
