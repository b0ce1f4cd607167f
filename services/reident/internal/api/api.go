// Package api is the re-identification API over HTTP.
package api

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/oauth"
	"github.com/dataprism-go/dataprism/internal/scope"
	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/internal/tag"
	"github.com/dataprism-go/dataprism/internal/telemetry"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

const (
	maxBody = 16 << 10
	maxCase = 256
)

// API is the handler and what it needs.
type API struct {
	Site     *service.Site
	Verifier *oauth.Verifier
	Desk     *foureyes.Desk
	// Realm is where the cases of MCP callers are unique.
	Realm    scope.Realm
	Audit    *auditlog.Writer
	Log      *slog.Logger
	Outcomes *prometheus.CounterVec
}

type failure struct {
	Code string `json:"code"`
}

type progress struct {
	ID     string       `json:"id"`
	Status store.Status `json:"status"`
}

var statuses = map[foureyes.Code]int{
	foureyes.InvalidArgument: http.StatusBadRequest, foureyes.PurposeNotAllowed: http.StatusForbidden,
	foureyes.RoleRequired: http.StatusForbidden, foureyes.NotRequester: http.StatusForbidden,
	foureyes.NotFound: http.StatusNotFound, foureyes.UnknownPseudonym: http.StatusNotFound,
	foureyes.SelfApproval: http.StatusConflict, foureyes.AlreadyDecided: http.StatusConflict, foureyes.NotApproved: http.StatusConflict,
	foureyes.AlreadyCollected: http.StatusConflict, foureyes.AmbiguousPseudonym: http.StatusConflict,
	foureyes.Expired: http.StatusGone, foureyes.TooManyPending: http.StatusTooManyRequests,
	foureyes.AuditUnavailable: http.StatusServiceUnavailable, foureyes.Unavailable: http.StatusServiceUnavailable,
}

// step does the work of one route, and writes its reply unless it fails.
type step func(http.ResponseWriter, *http.Request, *privacyv1.Caller) error

// Handler returns the routes.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/reidentifications", a.route(auditlog.ReidentRequest, a.ask))
	mux.Handle("GET /v1/reidentifications/{id}", a.route(auditlog.ReidentView, a.view))
	mux.Handle("POST /v1/reidentifications/{id}/approve", a.route(auditlog.ReidentApprove, a.decide(true)))
	mux.Handle("POST /v1/reidentifications/{id}/reject", a.route(auditlog.ReidentReject, a.decide(false)))
	mux.Handle("POST /v1/reidentifications/{id}/collect", a.route(auditlog.ReidentCollect, a.collect))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		service.WriteJSON(w, http.StatusNotFound, failure{string(foureyes.NotFound)})
	})
	return mux
}

func (a *API) route(kind auditlog.Kind, do step) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		event := auditlog.Event{Kind: auditlog.Authentication}
		refuse := func(status int, code string) {
			a.Outcomes.WithLabelValues(string(kind), code).Inc()
			a.Audit.Deny(event, auditlog.Code(code))
			service.WriteJSON(w, status, failure{code})
		}
		defer telemetry.Recover(a.Log, func() { refuse(http.StatusServiceUnavailable, string(foureyes.Unavailable)) })
		if !a.Site.Admits(r) {
			refuse(http.StatusForbidden, string(auditlog.ForeignOrigin))
			return
		}
		caller, err := a.Verifier.Authenticate(r, a.Log)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(oauth.FailureOf(err).Status(), string(oauth.FailureOf(err)))
			return
		}
		event = auditlog.Event{Kind: kind, Actor: auditlog.ActorOf(caller)}
		if err = do(w, r, caller); err == nil {
			a.Outcomes.WithLabelValues(string(kind), "OK").Inc()
			return
		}
		code, ok := errors.AsType[foureyes.Code](err)
		if !ok {
			code = foureyes.Unavailable
			a.Log.Error("the store failed", "error", err)
		}
		// Only an id that names a request: anything else in the path could be data.
		if known, found, _ := a.Desk.Store.Request(r.PathValue("id")); found {
			event.RequestID = known.ID
		}
		refuse(statuses[code], string(code))
	}
}

type question struct {
	Case      string `json:"caseId"`
	Tenant    string `json:"tenant"`
	Scope     string `json:"scopeId"`
	Pseudonym string `json:"pseudonym"`
	Purpose   string `json:"purpose"`
}

func (a *API) ask(w http.ResponseWriter, r *http.Request, caller *privacyv1.Caller) error {
	var in question
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxBody), &in, json.RejectUnknownMembers(true))
	tags := tag.Find(in.Pseudonym)
	if err != nil || len(tags) != 1 || (in.Case == "") == (in.Scope == "") || len(in.Case) > maxCase || in.Purpose == "" {
		return foureyes.InvalidArgument
	}
	realm := a.Realm
	realm.Tenant = cmp.Or(in.Tenant, caller.GetTenant())
	q := foureyes.Question{Scope: realm.OfCase(in.Case), Case: in.Case, Tag: tags[0], Purpose: in.Purpose}
	if in.Scope != "" {
		if q.Scope, err = scope.Parse(in.Scope); err != nil {
			return foureyes.InvalidArgument
		}
	}
	request, err := a.Desk.Ask(r.Context(), caller, q)
	if err == nil {
		service.WriteJSON(w, http.StatusAccepted, progress{request.ID, request.Status})
	}
	return err
}

func (a *API) view(w http.ResponseWriter, r *http.Request, caller *privacyv1.Caller) error {
	request, err := a.Desk.View(caller, r.PathValue("id"))
	if err == nil {
		service.WriteJSON(w, http.StatusOK, request)
	}
	return err
}

func (a *API) decide(approve bool) step {
	return func(w http.ResponseWriter, r *http.Request, caller *privacyv1.Caller) error {
		request, err := a.Desk.Decide(r.Context(), caller, r.PathValue("id"), approve)
		if err == nil {
			service.WriteJSON(w, http.StatusOK, progress{request.ID, request.Status})
		}
		return err
	}
}

func (a *API) collect(w http.ResponseWriter, r *http.Request, caller *privacyv1.Caller) error {
	subject, err := a.Desk.Collect(r.Context(), caller, r.PathValue("id"))
	if err == nil {
		service.WriteJSON(w, http.StatusOK, subject)
	}
	return err
}
