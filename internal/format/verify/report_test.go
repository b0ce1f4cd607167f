package verify

import (
	"strings"
	"testing"
)

func TestPlainHTTPIsAWarningBeyondLoopback(t *testing.T) {
	for url, want := range map[string]bool{
		"http://witness.example.com": true, "http://192.0.2.1:80": true,
		"https://witness.example.com": false, "http://127.0.0.1:80": false, "http://[::1]:80": false, "http://localhost:80": false,
	} {
		warnings := Report{Answers: []Answer{{URL: url}}}.Warnings()
		if strings.Contains(strings.Join(warnings, "\n"), "plain HTTP") != want {
			t.Errorf("%s: got %q", url, warnings)
		}
	}
}
