package lenprefix

import (
	"slices"
	"testing"
)

func TestJoinAndSplit(t *testing.T) {
	joined := Join("", "é")
	if want := "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02é"; string(joined) != want {
		t.Fatalf("got %q", joined)
	}
	if parts, ok := Split(joined); !ok || !slices.Equal(parts, []string{"", "é"}) {
		t.Errorf("got %q, %t", parts, ok)
	}
	for _, bad := range [][]byte{joined[:7], joined[:17], slices.Repeat([]byte{0xff}, 9)} {
		if _, ok := Split(bad); ok {
			t.Errorf("%q was accepted", bad)
		}
	}
}
