package scope

import (
	"testing"
	"time"
)

// The vectors were computed outside Go. A change to one renames every subject.
func TestVectors(t *testing.T) {
	realm := Realm{Deployment: "prod", Issuer: "https://issuer.example", Tenant: "acme"}
	stillFirstInUTC := time.Date(2026, 3, 2, 0, 30, 0, 0, time.FixedZone("", 3600))
	for want, got := range map[string]ID{
		"6465a52a10a7bb9676914d52d794af03f5c231cb891f5e4536025c9f6c4eb03a": realm.OfCase("C-1"),
		"a8a36b9aedc2b00b2efdf1f3e27f9d3726f02cfcd17737322a82eb95846bc119": realm.OfPrincipal("zoë", stillFirstInUTC),
	} {
		if parsed, err := Parse(want); err != nil || parsed != got || got.String() != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "C-1", "abcd", ID{}.String() + "00"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
