version: v2
clean: true
plugins:
  # From the product's own module, so that generator and runtime are one version.
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
