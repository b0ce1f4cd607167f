package tag

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// The vectors were computed outside Go. A change to one renames every subject.
func TestVectors(t *testing.T) {
	for text, want := range map[string]string{"": "SUBJ-WERC8GMRZG", "abc": "SUBJ-Q9W1DFWF07"} {
		if got := FromDigest(sha256.Sum256([]byte(text))).Subject(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		"SUBJ-7QF2K9XA3M":                          "[7QF2K9XA3M]",
		"Rory Vance (7QF2K9XA3M) #2":               "[7QF2K9XA3M]",
		"rory.7qf2k9xa3m@example.com":              "[7QF2K9XA3M]",
		` "7qf2k9xa3m" `:                           "[7QF2K9XA3M]",
		"who is 7QF2K9XA3M?":                       "[7QF2K9XA3M]",
		"order 0123456789 of SUBJ-7QF2K9XA3M":      "[7QF2K9XA3M]",
		"SUBJ-7QF2K9XA3M, Rory Vance (7QF2K9XA3M)": "[7QF2K9XA3M]",
		"SUBJ-7QF2K9XA3M and SUBJ-0D4HW8ZC1N":      "[7QF2K9XA3M 0D4HW8ZC1N]",
		"customer 4155550123 (4155550123)":         "[]",
		"SUBJ-4155550123":                          "[4155550123]",
		"EMAIL-7QF2K9XA3M":                         "[]",
		"SUBJ-7QF2K9XA3MM":                         "[]",
	} {
		if got := fmt.Sprint(Find(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
