package jsontree

import (
	"reflect"
	"testing"
)

func TestFootprintCoversEveryNodeBelowTheRoot(t *testing.T) {
	text := []byte(`[{"a":1,"b":[2,3]},{"c":null}]`)
	const nodes = 7
	want := 2*int64(len(text)) + nodes*int64(reflect.TypeFor[Node]().Size()) //nolint:gosec // a small size
	if got := Footprint(text[:9]) + Footprint(text[9:]); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
