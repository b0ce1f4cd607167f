package endpoint

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// overloaded is how a shed call is counted and recorded. The caller sees UNAVAILABLE.
const overloaded auditlog.Code = "OVERLOADED"

// shed refuses a tool call without the SDK, which costs more than all the rest of a refusal.
func shed(w http.ResponseWriter, id jsontext.Value) auditlog.Code {
	w.Header().Set("Retry-After", "1")
	service.WriteJSONBytes(w, http.StatusOK, fmt.Appendf(nil,
		`{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete","isError":true,"content":[{"type":"text","text":"%s: %s"}]}}`,
		[]byte(id), string(refusal.Unavailable), "The gateway has too many calls in progress; try again in a moment."))
	return overloaded
}
