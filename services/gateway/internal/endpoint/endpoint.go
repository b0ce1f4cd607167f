// Package endpoint is the gateway's HTTP face: an OAuth2 resource server in
// front of the MCP SDK, whose errors never repeat what the client sent.
package endpoint

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
	"github.com/dataprism-go/dataprism/services/gateway/internal/tools"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// Options is what the endpoint is made of.
type Options struct {
	Site     *service.Site
	Auth     oauth.Config
	Verifier *oauth.Verifier
	MCP      *mcp.Server
	Audit    *auditlog.Writer
	Log      *slog.Logger
	Rejected *prometheus.CounterVec
	// MaxInFlight bounds the tool calls, and so the memory that they hold.
	MaxInFlight int
}

type endpoint struct {
	Options
	sdk      http.Handler
	inFlight *semaphore.Weighted
}

// New returns the handler for everything that a client can ask.
func New(o Options) http.Handler {
	return &endpoint{o, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return o.MCP }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// Site checks every host, where the SDK would check only loopback and refuse a local proxy.
		DisableLocalhostProtection: true,
	}), semaphore.NewWeighted(int64(o.MaxInFlight))}
}

type problem struct {
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

// metadata is RFC 9728's, by which a client finds where to get a token.
type metadata struct {
	Resource string   `json:"resource"`
	Name     string   `json:"resource_name"`
	Servers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported,omitempty"`
	Methods  []string `json:"bearer_methods_supported"`
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer telemetry.Recover(e.Log, func() {
		service.WriteJSON(w, http.StatusInternalServerError, problem{"server_error", "The request could not be handled."})
	})
	if !e.Site.Admits(r) {
		e.reject(auditlog.Event{Kind: auditlog.Authentication}, auditlog.ForeignOrigin)
		service.WriteJSON(w, http.StatusForbidden, problem{"forbidden", "The Host or Origin is not in the gateway's url, allowed_hosts or allowed_origins."})
		return
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
		w.Header().Set("Access-Control-Expose-Headers", "WWW-Authenticate")
	}
	path, own := strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(e.Site.URL.Path, "/")
	switch {
	case r.Method == http.MethodOptions:
		w.WriteHeader(http.StatusNoContent)
	case path == own:
		e.serveMCP(w, r)
	case r.Method == http.MethodGet && (path == metadataPath || path == metadataPath+own):
		service.WriteJSON(w, http.StatusOK, metadata{e.Site.URL.String(), "Data Prism", []string{e.Auth.Issuer}, e.Auth.Scopes, []string{"header"}})
	default:
		service.WriteJSON(w, http.StatusNotFound, problem{"not_found", "There is nothing at this path."})
	}
}

func (e *endpoint) serveMCP(w http.ResponseWriter, r *http.Request) {
	caller, err := e.Verifier.Authenticate(r, e.Log)
	if err != nil {
		e.challenge(w, oauth.FailureOf(err))
		return
	}
	answer := &tools.Answer{}
	r = r.WithContext(tools.WithRequest(r.Context(), tools.Request{
		Caller: caller, Correlation: r.Header.Get(tools.CorrelationHeader), Context: r.Context(), Answer: answer,
	}))
	if code := e.exchange(w, r, answer); code != "" {
		e.reject(auditlog.Event{Kind: auditlog.Request, Actor: auditlog.ActorOf(caller), Case: caller.GetCaseId()}, code)
	}
}

// challenge answers as RFC 6750 says.
func (e *endpoint) challenge(w http.ResponseWriter, failure oauth.Failure) {
	e.reject(auditlog.Event{Kind: auditlog.Authentication}, auditlog.Code(failure))
	u := e.Site.URL
	header := fmt.Sprintf("Bearer resource_metadata=%q", u.Scheme+"://"+u.Host+metadataPath+strings.TrimSuffix(u.EscapedPath(), "/"))
	if len(e.Auth.Scopes) > 0 {
		header += fmt.Sprintf(", scope=%q", strings.Join(e.Auth.Scopes, " "))
	}
	name := cmp.Or(map[oauth.Failure]string{
		oauth.NoToken: "unauthorized", oauth.InsufficientScope: "insufficient_scope", oauth.KeysUnavailable: "temporarily_unavailable",
	}[failure], "invalid_token")
	if failure != oauth.NoToken && failure != oauth.KeysUnavailable {
		header += fmt.Sprintf(", error=%q", name)
	}
	w.Header().Set("WWW-Authenticate", header)
	service.WriteJSON(w, failure.Status(), problem{name, string(failure)})
}

func (e *endpoint) reject(event auditlog.Event, code auditlog.Code) {
	e.Rejected.WithLabelValues(string(code)).Inc()
	e.Audit.Deny(event, code)
}
