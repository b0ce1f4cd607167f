module github.com/dataprism-go/dataprism/test

go 1.26.0

require (
	github.com/mark3labs/mcp-go v1.6.0 // indirect
	github.com/santhosh-tekuri/jsonschema/v6 v6.0.2 // indirect
	golang.org/x/text v0.14.0 // indirect
)
