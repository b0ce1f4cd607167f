# The development issuer, from which `dataprism token` makes tokens.
version: 1
issuer: http://{{address "issuer"}}
signing_key_file: signing.key
audiences: {mcp: dataprism-mcp, reident: dataprism-reident}
