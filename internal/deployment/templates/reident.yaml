{{template "recording" "reident"}}

listen: {{address "reident"}}
url: http://{{address "reident"}}
auth:
  issuer: http://{{address "issuer"}}
  audiences: [dataprism-reident]
  jwks_file: issuer.jwks
# As privacy and the gateway have them: a case's scope is derived from both.
deployment: {{.Name}}
mcp_issuer: http://{{address "issuer"}}
purposes: [support, fraud-review]
store_file: store/reident.db
store_key_file: store.key
index_key_files: [index.key]
privacy_key_files: [privacy.pub]
