version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
  ignore_only:
    # It serves the same methods under two names, and says why.
    RPC_REQUEST_RESPONSE_UNIQUE: [proto/dataprism/oversight/v1/oversight.proto]
breaking:
  use: [FILE]
