package tools

import "regexp"

// CorrelationHeader carries a caller's own id for a request.
const CorrelationHeader = "X-Correlation-Id"

const (
	uuidForm    = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	traceIDForm = `[0-9a-f]{32}`
	ulidForm    = `[0-7][0-9A-HJKMNP-TV-Z]{25}`
)

var correlationForm = regexp.MustCompile(`^(?i:` + uuidForm + `|` + traceIDForm + `|` + ulidForm + `)$`)

// isCorrelationID accepts a UUID, a trace id or a ULID. The header is copied into
// the log, so it must leave no room for a name or a number that means something.
func isCorrelationID(header string) bool { return correlationForm.MatchString(header) }
