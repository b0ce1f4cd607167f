// Package console is the security team's web pages. They are rendered on the
// server and run no script.
package console

import (
	"net/http"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/login"
	"github.com/dataprism-go/dataprism/services/reident/internal/lookout"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/oversight"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// maxForm allows for a pasted text in which every byte is escaped.
const maxForm = 3*foureyes.MaxText + 16<<10

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
	"Cache-Control":           "no-store",
	// With no-referrer, a browser would post forms with Origin: null.
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
}

// Console is the handler and what it needs.
type Console struct {
	Site      *service.Site
	Gate      *login.Gate
	Desk      *foureyes.Desk
	Oversight *oversight.Client
	Witness   lookout.Witness
	Report    *outcome.Reporter
}

// page is a template, and what loads the data that it shows.
type page struct {
	name string
	load func(*visit) error
}

// Handler returns the routes.
func (c *Console) Handler() http.Handler {
	requests, ask, exposure, purge := page{"requests", c.requests}, page{"ask", mayAsk}, page{"exposure", mayAsk}, page{"purge", mayAsk}
	calls, scopes, pauses := page{"calls", c.calls}, page{"scopes", c.scopes}, page{"pauses", c.pauses}
	mux := http.NewServeMux()
	for path, p := range map[string]page{
		"/{$}": requests, "/ask": ask, "/exposure": exposure, "/purge": purge,
		"/calls": calls, "/scopes": scopes, "/pauses": pauses, "/witness": {"witness", c.checkpoint},
	} {
		mux.Handle("GET "+path, c.signedIn(func(v *visit) { c.show(v, p) }))
	}
	// An action that is refused shows the page that its form was on.
	post := func(path string, kind auditlog.Kind, from page, do func(*visit) error) {
		mux.Handle("POST "+path, c.signedIn(func(v *visit) { c.act(v, kind, from, do) }))
	}
	post("/find", auditlog.ReidentView, ask, find)
	post("/ask", auditlog.ReidentRequest, page{"ask", loadMentions}, c.ask(store.Reidentification))
	post("/exposure", auditlog.ReidentRequest, exposure, c.ask(store.Exposure))
	post("/purge", auditlog.ReidentRequest, purge, c.ask(store.Purge))
	post("/requests/{id}/approve", auditlog.ReidentApprove, requests, c.decide(true))
	post("/requests/{id}/reject", auditlog.ReidentReject, requests, c.decide(false))
	post("/requests/{id}/subject", auditlog.ReidentView, requests, c.sought)
	post("/requests/{id}/collect", auditlog.ReidentCollect, requests, c.collect)
	post("/calls/{id}/approve", auditlog.ApprovalApprove, calls, c.decideCall(true))
	post("/calls/{id}/reject", auditlog.ApprovalReject, calls, c.decideCall(false))
	post("/scopes/{id}/close", auditlog.ScopeClose, scopes, c.closeScope)
	post("/pause", auditlog.Pause, pauses, order(c.Oversight.Pause, "paused"))
	post("/resume", auditlog.Resume, pauses, order(c.Oversight.Resume, "resumed"))
	post("/logout", auditlog.Authentication, requests, c.logout)
	mux.HandleFunc("GET /login", c.login)
	mux.HandleFunc("GET "+login.CallbackPath, c.callback)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		v := c.visit(w, r)
		v.refuse(outcome.Of(outcome.NotFound))
		v.render("door")
	})
	return c.guard(mux)
}

func (c *Console) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		if c.Site.URL.Scheme == "https" {
			w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		}
		defer telemetry.Recover(c.Report.Log, func() { http.Error(w, outcome.Of(outcome.Unavailable).Sentence, outcome.Unavailable.Status()) })
		if !c.Site.Admits(r) {
			c.Report.Refuse(auditlog.Event{Kind: auditlog.Authentication}, auditlog.ForeignOrigin)
			http.Error(w, "The Host or Origin is not allowed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func (c *Console) visit(w http.ResponseWriter, r *http.Request) *visit {
	v := &visit{w: w, r: r, log: c.Report.Log, status: http.StatusOK, Purposes: c.Desk.Purposes, Notice: notices[r.URL.Query().Get("done")]}
	v.Session, _ = c.Gate.Session(r)
	return v
}

func (c *Console) signedIn(serve func(*visit)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := c.visit(w, r)
		if v.Caller != nil {
			serve(v)
			return
		}
		if r.Method == http.MethodPost {
			c.failed(v, auditlog.Authentication, outcome.LoginFailed.Because("Your session has ended, so nothing was done."))
		}
		v.render("door")
	}
}

func (c *Console) failed(v *visit, kind auditlog.Kind, err error) {
	v.refuse(c.Report.Failed(auditlog.Event{Kind: kind, Actor: auditlog.ActorOf(v.Caller), RequestID: v.r.PathValue("id")}, err))
}

func (c *Console) show(v *visit, p page) {
	err := p.load(v)
	if v.Loaded = err == nil; err != nil && v.Problem == nil {
		c.failed(v, auditlog.ReidentView, err)
	}
	v.render(p.name)
}

// act runs an action, which writes its own reply unless it fails.
func (c *Console) act(v *visit, kind auditlog.Kind, from page, do func(*visit) error) {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
	var err error
	switch {
	case v.r.ParseForm() != nil:
		err = outcome.InvalidArgument.Because("The form is damaged or too large. A pasted text has 256 KiB at most.")
	case !v.Sent(v.r.PostForm.Get("csrf")):
		err = outcome.ForgedForm
	default:
		v.Form = v.r.PostForm
		err = do(v)
	}
	if err != nil {
		c.failed(v, kind, err)
		c.show(v, from)
		return
	}
	c.Report.Done(kind)
}

func (c *Console) login(w http.ResponseWriter, r *http.Request) {
	// The provider sends the browser back to the configured host, so the cookie has to be set there.
	if r.Host != c.Site.URL.Host && !r.URL.Query().Has("moved") {
		http.Redirect(w, r, c.Site.URL.Scheme+"://"+c.Site.URL.Host+"/login?moved", http.StatusSeeOther)
		return
	}
	next, err := c.Gate.Begin(w, r)
	if err != nil {
		v := c.visit(w, r)
		c.failed(v, auditlog.Authentication, err)
		v.render("door")
		return
	}
	http.Redirect(w, r, next, http.StatusSeeOther) //nolint:gosec // next is from the configured issuer's metadata, not from the request
}

func (c *Console) callback(w http.ResponseWriter, r *http.Request) {
	v := c.visit(w, r)
	caller, err := c.Gate.Finish(w, r)
	if err != nil {
		v.refuse(c.Report.Failed(auditlog.Event{Kind: auditlog.Authentication, Actor: auditlog.ActorOf(caller)}, err))
		v.render("door")
		return
	}
	c.Report.Done(auditlog.Authentication)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (c *Console) logout(v *visit) error {
	c.Gate.End(v.w, v.r)
	return v.done("/", "left", nil)
}
