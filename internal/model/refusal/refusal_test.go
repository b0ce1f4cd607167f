package refusal

import (
	"errors"
	"fmt"
	"testing"
)

func TestOnlyKnownCodesAreRelayed(t *testing.T) {
	got := [...]Code{Parse("PAUSED"), Of(fmt.Errorf("step: %w", Paused)), Parse("PAUSED: Ada"), Of(errors.New("PAUSED")), Of(nil)}
	if want := [...]Code{Paused, Paused, Unavailable, Unavailable, Unavailable}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
