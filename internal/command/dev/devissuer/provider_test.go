package devissuer

import "testing"

func TestOnlyALoopbackURIWithoutAPortTakesAnyPort(t *testing.T) {
	const anyPort, fixedPort = "http://127.0.0.1/callback", "http://127.0.0.1:8701/callback"
	for _, c := range []struct {
		redirect, registered string
		want                 bool
	}{
		{"http://127.0.0.1:50123/callback", anyPort, true},
		{fixedPort, fixedPort, true},
		{"http://127.0.0.1:50123/callback", fixedPort, false},
		{"http://127.0.0.1:50123/other", anyPort, false},
		{"http://127.0.0.1:50123/callback?next=a", anyPort, false},
		{"http://127.0.0.1:80@other.example/callback", anyPort, false},
		{"http://app.example:50123/callback", "http://app.example/callback", false},
	} {
		if got := isRegistered(c.redirect, c.registered); got != c.want {
			t.Errorf("%s for %s: %v", c.redirect, c.registered, got)
		}
	}
}
