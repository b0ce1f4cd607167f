package endpoint

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/gateway/internal/tools"
)

const (
	maxBody = 128 << 10
	maxID   = 256
)

var methods = []string{"initialize", "server/discover", "ping", "tools/list", "tools/call"}

type rpcFailure struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Error   rpcError       `json:"error"`
}

type rpcError struct {
	Code    int       `json:"code"`
	Message string    `json:"message"`
	Data    *versions `json:"data,omitempty"`
}

// versions lets a client fall back to a protocol version that both speak.
type versions struct {
	Supported []string `json:"supported"`
	Requested string   `json:"requested"`
}

var (
	versionForm = regexp.MustCompile(`^20\d\d-\d\d-\d\d$`)
	sentences   = map[int]string{
		jsonrpc.CodeParseError:             "The body must be one JSON-RPC message in UTF-8, of at most 128 KiB, with no key repeated.",
		jsonrpc.CodeInvalidRequest:         "Send one JSON-RPC 2.0 request by POST, with Content-Type application/json, an Accept of application/json and text/event-stream, and a supported protocol version.",
		jsonrpc.CodeMethodNotFound:         "This server offers tools and nothing else.",
		jsonrpc.CodeInvalidParams:          "The parameters do not fit the method, or name no tool of this server.",
		mcp.CodeHeaderMismatch:             "The MCP headers are missing or do not match the body.",
		mcp.CodeUnsupportedProtocolVersion: "This protocol version is not supported.",
	}
)

// exchange passes one message through the SDK, and replaces any error with a
// fixed one. It returns the refusal to record, if there is one.
func (e *endpoint) exchange(w http.ResponseWriter, r *http.Request, answer *tools.Answer) auditlog.Code {
	id := jsontext.Value("null")
	fail := func(status int, failure rpcError, record auditlog.Code) auditlog.Code {
		failure.Message = cmp.Or(sentences[failure.Code], "The request could not be handled.")
		service.WriteJSON(w, status, rpcFailure{"2.0", id, failure})
		return record
	}
	const malformed = auditlog.Code(refusal.InvalidArgument)
	if r.Method != http.MethodPost { // clients probe for a stream with GET
		w.Header().Set("Allow", http.MethodPost)
		return fail(http.StatusMethodNotAllowed, rpcError{Code: jsonrpc.CodeInvalidRequest}, "")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fail(http.StatusRequestEntityTooLarge, rpcError{Code: jsonrpc.CodeParseError}, malformed)
	}
	message, parseErr := jsontree.Parse(body)
	if err != nil || parseErr != nil {
		return fail(http.StatusBadRequest, rpcError{Code: jsonrpc.CodeParseError}, malformed)
	}
	// A batch has no method. One POST would run any number of calls.
	method, ok := stringAt(message, "method")
	if id, ok = requestID(message, ok); !ok {
		return fail(http.StatusBadRequest, rpcError{Code: jsonrpc.CodeInvalidRequest}, malformed)
	}
	if !slices.Contains(methods, method) && !strings.HasPrefix(method, "notifications/") {
		return fail(http.StatusOK, rpcError{Code: jsonrpc.CodeMethodNotFound}, "")
	}
	if name, _ := stringAt(message, "params", "name"); method == "tools/call" && tool.Name(name).Spec().Plan == 0 {
		return fail(http.StatusOK, rpcError{Code: jsonrpc.CodeInvalidParams}, auditlog.Code(refusal.ToolNotPermitted))
	}

	if method == "tools/call" {
		if !e.inFlight.TryAcquire(1) {
			return shed(w, id)
		}
		defer e.inFlight.Release(1)
	}

	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := &buffer{header: http.Header{}, status: http.StatusOK}
	e.sdk.ServeHTTP(reply, r)
	switch {
	case reply.status == http.StatusAccepted:
		w.WriteHeader(reply.status)
	case reply.status == http.StatusOK && isResult(reply.Bytes()):
		filled, err := answer.Fill(reply.Bytes())
		if err != nil {
			return fail(http.StatusInternalServerError, rpcError{Code: jsonrpc.CodeInternalError}, auditlog.Code(refusal.Unavailable))
		}
		service.WriteJSONBytes(w, reply.status, filled)
	case r.Context().Err() == nil:
		return fail(reply.status, failureIn(reply.Bytes()), malformed)
	}
	return ""
}

func stringAt(n *jsontree.Node, path ...string) (string, bool) {
	for _, key := range path {
		if n = n.Member(key); n == nil {
			return "", false
		}
	}
	return n.Text, n.Kind == jsontree.String
}

// requestID returns the id for a reply, which is the one thing that has to be repeated.
func requestID(message *jsontree.Node, valid bool) (jsontext.Value, bool) {
	switch id := message.Member("id"); {
	case id == nil:
		return jsontext.Value("null"), valid
	case len(id.Text) <= maxID && id.Kind == jsontree.Number:
		return jsontext.Value(id.Text), valid
	case len(id.Text) <= maxID && id.Kind == jsontree.String:
		quoted, err := jsontext.AppendQuote(nil, id.Text)
		return quoted, valid && err == nil
	}
	return jsontext.Value("null"), false
}

// isResult reads a reply only as far as its result begins.
func isResult(reply []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(reply))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return false
	}
	for {
		key, err := decoder.ReadToken()
		if err == nil && key.String() == "result" {
			return true
		}
		if err != nil || decoder.SkipValue() != nil {
			return false
		}
	}
}

// failureIn keeps the code of the SDK's error, and of the rest only versions.
func failureIn(reply []byte) rpcError {
	var failure rpcFailure
	if json.Unmarshal(reply, &failure) != nil && failure.Error.Code == 0 {
		return rpcError{Code: jsonrpc.CodeInvalidRequest}
	}
	kept := rpcError{Code: cmp.Or(failure.Error.Code, jsonrpc.CodeInvalidParams)}
	if data := failure.Error.Data; data != nil && kept.Code == mcp.CodeUnsupportedProtocolVersion {
		kept.Data = &versions{data.Supported, versionForm.FindString(data.Requested)}
	}
	return kept
}

// buffer holds the SDK's reply until it has been looked at.
type buffer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (b *buffer) Header() http.Header    { return b.header }
func (b *buffer) WriteHeader(status int) { b.status = status }
