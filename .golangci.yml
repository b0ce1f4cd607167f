version: "2"
linters:
  default: none
  enable:
    - bodyclose
    - errcheck
    - errorlint
    - gosec
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - staticcheck
    - unconvert
    - unused
  settings:
    errcheck:
      exclude-functions:
        # A command can do nothing about a terminal that has gone.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gosec:
      excludes:
        - G104 # errcheck does this
        - G304 # every path comes from the operator's own config or command line
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    rules:
      # Where a write depends on Close, its error is returned, not deferred.
      - linters: [errcheck]
        source: 'defer .*\.(Close|RemoveAll)\('
      # Tests run the binaries that they built, on loopback, with made-up secrets and seeded randomness.
      - linters: [gosec]
        path: '(_test\.go|^test/)'
        text: 'G(101|204|404|702|703|704|705|122|107)'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/dataprism-go/dataprism]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
