package devissuer

import (
	"crypto/rand"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-jose/go-jose/v4"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/oauth2"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

const (
	codeTime  = time.Minute
	tokenTime = 12 * time.Hour
	maxCodes  = 1024
	maxForm   = 8 << 10
	maxName   = 256
)

var (
	//go:embed login.html login.css
	files     embed.FS
	loginPage = template.Must(template.ParseFS(files, "login.html"))
	roles     = []string{"requester", "approver"}
)

// grant is what a code stands for.
type grant struct {
	who                                deployment.Identity
	client, redirect, challenge, nonce string
	expires                            time.Time
}

type provider struct {
	issuer *deployment.Issuer

	mu    sync.Mutex
	codes *simplelru.LRU[string, grant]
}

func newProvider(issuer *deployment.Issuer) http.Handler {
	codes, _ := simplelru.NewLRU[string, grant](maxCodes, nil) // only a size below one is an error
	p := &provider{issuer: issuer, codes: codes}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", p.metadata)
	mux.HandleFunc("GET /jwks", func(w http.ResponseWriter, _ *http.Request) {
		service.WriteJSON(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{issuer.PublicKey()}})
	})
	mux.Handle("GET /login.css", http.FileServerFS(files))
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.Handle("POST /authorize", http.NewCrossOriginProtection().Handler(http.HandlerFunc(p.authorize)))
	mux.HandleFunc("POST /token", p.token)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A web page could otherwise point a name of its own at loopback, and sign in.
		if _, host, _ := strings.Cut(issuer.URL, "://"); r.Host != host {
			http.Error(w, "The Host is not the issuer's.", http.StatusForbidden)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		mux.ServeHTTP(w, r)
	})
}

func (p *provider) metadata(w http.ResponseWriter, _ *http.Request) {
	at := p.issuer.URL
	service.WriteJSON(w, http.StatusOK, struct {
		Issuer     string   `json:"issuer"`
		Authorize  string   `json:"authorization_endpoint"`
		Token      string   `json:"token_endpoint"`
		Keys       string   `json:"jwks_uri"`
		Responses  []string `json:"response_types_supported"`
		Subjects   []string `json:"subject_types_supported"`
		Algorithms []string `json:"id_token_signing_alg_values_supported"`
		Challenges []string `json:"code_challenge_methods_supported"`
		Clients    []string `json:"token_endpoint_auth_methods_supported"`
	}{at, at + "/authorize", at + "/token", at + "/jwks", []string{"code"}, []string{"public"}, []string{string(jose.ES256)}, []string{"S256"}, []string{"none"}})
}

// authorize shows the form, which posts to the same URL.
func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	g := grant{client: query.Get("client_id"), redirect: query.Get("redirect_uri"), challenge: query.Get("code_challenge"), nonce: query.Get("nonce")}
	registered, known := p.issuer.Clients.Get(g.client)
	next, err := url.Parse(g.redirect)
	switch {
	case !known || err != nil || !isRegistered(g.redirect, registered):
		http.Error(w, "The client or its redirect_uri is not in the issuer's config.", http.StatusBadRequest)
		return
	case query.Get("response_type") != "code" || query.Get("code_challenge_method") != "S256" || g.challenge == "" || len(r.URL.RawQuery) > maxForm:
		http.Error(w, "Only the code flow with an S256 challenge works, in a query of 8 KiB at most.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	// A browser holds a form's redirect to form-action as well.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self' "+origin(g.redirect))
	if r.Method != http.MethodPost {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = loginPage.Execute(w, roles) // the browser has gone
		return
	}
	name := strings.TrimSpace(r.PostFormValue("name"))
	if name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		http.Error(w, "A name is one line of 1 to 256 bytes.", http.StatusBadRequest)
		return
	}
	g.who = deployment.Identity{Subject: name, Roles: slices.DeleteFunc(slices.Clone(roles), func(role string) bool { return !slices.Contains(r.PostForm["role"], role) })}
	// Every sign-in here is a fresh one, so it meets any max_age. It is as strong as the client would like.
	g.who.AuthTime = time.Now().Unix()
	g.who.ACR, _, _ = strings.Cut(query.Get("acr_values"), " ")
	g.expires = time.Now().Add(codeTime)
	code := rand.Text()
	p.mu.Lock()
	p.codes.Add(code, g)
	p.mu.Unlock()
	next.RawQuery = url.Values{"code": {code}, "state": {query.Get("state")}, "iss": {p.issuer.URL}}.Encode()
	http.Redirect(w, r, next.String(), http.StatusSeeOther)
}

// isRegistered demands an exact match. The exception is a URI on 127.0.0.1 that is
// registered without a port, which takes any (RFC 8252, section 7.3).
func isRegistered(redirect, registered string) bool {
	if redirect == registered {
		return true
	}
	u, err := url.Parse(redirect)
	if err != nil || u.Scheme != "http" || u.Hostname() != "127.0.0.1" {
		return false
	}
	u.Host = u.Hostname()
	return u.String() == registered
}

func (p *provider) token(w http.ResponseWriter, r *http.Request) {
	code := r.PostFormValue("code")
	p.mu.Lock()
	g, _ := p.codes.Peek(code) // the zero grant has expired
	p.codes.Remove(code)
	p.mu.Unlock()
	if r.PostFormValue("grant_type") != "authorization_code" || time.Now().After(g.expires) || r.PostFormValue("client_id") != g.client ||
		r.PostFormValue("redirect_uri") != g.redirect || oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != g.challenge {
		service.WriteJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	access, accessErr := p.issuer.AccessToken(g.who, deployment.ForReident, g.client, tokenTime)
	id, idErr := p.issuer.IDToken(g.who, g.client, g.nonce, tokenTime)
	if accessErr != nil || idErr != nil {
		service.WriteJSON(w, http.StatusInternalServerError, map[string]string{"error": "server_error"})
		return
	}
	service.WriteJSON(w, http.StatusOK, map[string]string{"token_type": "Bearer", "access_token": access, "id_token": id})
}
