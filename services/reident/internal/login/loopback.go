package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/base/secret"
)

// Loopback is a sign-in from the command line (RFC 8252). The person's browser goes
// to the identity provider, and brings the code back to a port of this machine.
type Loopback struct {
	Issuer string
	Client PublicClient
	Scopes []string
	// Demands are more parameters, such as max_age. They replace the client's of the same name.
	Demands map[string]string
	// HTTP reaches the provider, and CheckURL says which of its URLs may be used.
	HTTP     *http.Client
	CheckURL func(string) error
	// Show is called once, with the URL that the person has to visit. It must not block.
	Show func(url string)
}

// SignIn returns an access token. It waits for the person until ctx ends.
func (l Loopback) SignIn(ctx context.Context) (secret.Text, error) {
	if err := l.CheckURL(l.Issuer); err != nil {
		return secret.Text{}, fmt.Errorf("the URL of reident's identity provider %w", err)
	}
	ctx = oidc.ClientContext(ctx, l.HTTP)
	known, err := findProvider(ctx, l.Issuer, l.CheckURL)
	if err != nil {
		return secret.Text{}, fmt.Errorf("cannot use reident's identity provider: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(l.Client.RedirectPort)))
	if err != nil {
		return secret.Text{}, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	defer listener.Close()

	client := &oauth2.Config{
		ClientID:    l.Client.ID,
		Endpoint:    known.Endpoint(),
		RedirectURL: "http://" + listener.Addr().String() + CallbackPath,
		Scopes:      withOpenID(l.Scopes),
	}
	client.Endpoint.AuthStyle = oauth2.AuthStyleInParams // a public client has no secret
	a := newAttempt()
	l.Show(client.AuthCodeURL(a.State, slices.Concat(a.options(), extra(l.Client.Parameters), extra(l.Demands))...))

	reply, err := awaitReply(ctx, listener, a, l.Issuer)
	if err != nil {
		return secret.Text{}, err
	}
	if reply.Get("code") == "" {
		return secret.Text{}, fmt.Errorf("the identity provider did not let you in: %s", plain.Word(reply.Get("error")))
	}
	// The library's error repeats what the provider sent, which could hold a token.
	token, err := client.Exchange(ctx, reply.Get("code"), oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return secret.Text{}, errors.New("the identity provider gave no token for its code; the client in reident's cli section must be a public one, with no secret")
	}
	if !a.produced(ctx, token, known, l.Client.ID) {
		return secret.Text{}, errors.New("the ID token is missing, or is not for this sign-in")
	}
	return secret.New(token.AccessToken), nil
}

// extra leaves out the flow's own parameters, so that no metadata can redirect the code.
func extra(parameters map[string]string) []oauth2.AuthCodeOption {
	var options []oauth2.AuthCodeOption
	for name, value := range parameters {
		if !slices.Contains(ownParameters, name) {
			options = append(options, oauth2.SetAuthURLParam(name, value))
		}
	}
	return options
}

// awaitReply serves until the browser brings the reply to this attempt. Any web page
// can send a browser to the port, so another request is refused and the wait goes on.
func awaitReply(ctx context.Context, listener net.Listener, a attempt, issuer string) (url.Values, error) {
	replies := make(chan url.Values, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+CallbackPath, func(w http.ResponseWriter, r *http.Request) {
		reply := r.URL.Query()
		if !a.isAnsweredBy(reply, issuer) {
			http.Error(w, "This reply is not for the sign-in that the command began.", http.StatusBadRequest)
			return
		}
		// The page is sent whole before the command hears of it, since the command then closes the port.
		const page = "You can close this page. The terminal says whether you are signed in.\n"
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, page) // the code is good even if the browser has gone
		_ = http.NewResponseController(w).Flush()
		select {
		case replies <- reply:
		default: // the page was loaded twice
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	select {
	case reply := <-replies:
		return reply, nil
	case err := <-failed:
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
