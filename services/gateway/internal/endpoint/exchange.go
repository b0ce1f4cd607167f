package endpoint

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dataprism-go/dataprism/internal/base/fair"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/gateway/internal/tools"
)

// exchange passes one message through the SDK, and replaces any error with a
// fixed one. It returns the refusal to record, or "" if there is none.
func (e *endpoint) exchange(w http.ResponseWriter, r *http.Request, principal fair.Key, answer *tools.Answer) auditlog.Code {
	held := e.memory.Hold(principal)
	defer held.Release()
	m, failed := readMessage(w, r, held)
	if failed != nil {
		return failed.send(w, m.id)
	}
	if m.method == methodCallTool {
		if !e.inFlight.TryAcquire(principal, 1) {
			return shed(w, m.id)
		}
		defer e.inFlight.Release(principal, 1)
	}

	r.Body = io.NopCloser(bytes.NewReader(m.body))
	reply := &buffer{header: http.Header{}, status: http.StatusOK}
	e.sdk.ServeHTTP(reply, r)

	// A notification has no reply.
	if reply.status == http.StatusAccepted {
		w.WriteHeader(http.StatusAccepted)
		return ""
	}
	if reply.status == http.StatusOK && isResult(reply.Bytes()) {
		if !holdAnswer(r.Context(), held, answer.Footprint()) {
			return shed(w, m.id)
		}
		return sendResult(w, m.id, reply.Bytes(), answer)
	}
	// A client that has left did nothing wrong, and there is nobody to tell.
	if r.Context().Err() != nil {
		return ""
	}
	return failureIn(reply.status, reply.Bytes()).send(w, m.id)
}

func sendResult(w http.ResponseWriter, id jsontext.Value, reply []byte, answer *tools.Answer) auditlog.Code {
	filled, err := answer.Fill(reply)
	if err != nil {
		failed := failure{status: http.StatusInternalServerError, code: jsonrpc.CodeInternalError, record: auditlog.Code(refusal.Unavailable)}
		return failed.send(w, id)
	}
	service.WriteJSONBytes(w, http.StatusOK, filled)
	return ""
}

// isResult reads a reply only as far as its result begins.
func isResult(reply []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(reply))
	open, err := decoder.ReadToken()
	if err != nil || open.Kind() != '{' {
		return false
	}
	for {
		key, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if key.String() == "result" {
			return true
		}
		if err := decoder.SkipValue(); err != nil {
			return false
		}
	}
}

// buffer holds the SDK's reply until it has been looked at.
type buffer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (b *buffer) Header() http.Header    { return b.header }
func (b *buffer) WriteHeader(status int) { b.status = status }
