package login

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"

	"golang.org/x/oauth2"
)

func TestTheLoopbackPortWaitsForTheReplyToItsOwnAttempt(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	a := newAttempt()
	codes := make(chan string)
	go func() {
		reply, _ := awaitReply(t.Context(), listener, a, "https://issuer.example")
		codes <- reply.Get("code")
	}()
	for _, c := range []struct {
		target string
		want   int
	}{
		{"/favicon.ico", http.StatusNotFound},
		{CallbackPath + "?code=stateless", http.StatusBadRequest},
		{CallbackPath + "?code=forged&state=other", http.StatusBadRequest},
		{CallbackPath + "?code=mixed-up&iss=https://other.example&state=" + a.State, http.StatusBadRequest},
		{CallbackPath + "?code=good&iss=https://issuer.example&state=" + a.State, http.StatusOK},
	} {
		res, err := http.Get("http://" + listener.Addr().String() + c.target)
		if err != nil {
			t.Fatal(err)
		}
		_ = res.Body.Close()
		if res.StatusCode != c.want {
			t.Fatalf("%s: status %d", c.target, res.StatusCode)
		}
	}
	if code := <-codes; code != "good" {
		t.Errorf("took the code %q", code)
	}
}

func TestTheWaitEndsWithItsContext(t *testing.T) {
	late := errors.New("late")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(late)
	if _, err := awaitReply(ctx, must(net.Listen("tcp", "127.0.0.1:0")), newAttempt(), ""); !errors.Is(err, late) {
		t.Errorf("got %v", err)
	}
}

func TestMetadataCannotReplaceTheFlowsOwnParameters(t *testing.T) {
	client := oauth2.Config{ClientID: "cli", RedirectURL: "here"}
	got := client.AuthCodeURL("s", extra(map[string]string{"redirect_uri": "there", "state": "known", "audience": "reident"})...)
	if want := "?audience=reident&client_id=cli&redirect_uri=here&response_type=code&state=s"; got != want {
		t.Errorf("got %s", got)
	}
}
