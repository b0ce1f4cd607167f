package fanout_test

import "testing"

func TestOnlyRealHitsCountTowardsTheLimit(t *testing.T) {
	// Like a search of raw text, this source sends records whose field is something else.
	loose := serve(t, replying(`[{"id":1,"kind":"a"},{"id":2,"kind":"a"},{"id":3,"kind":"b"},{"id":4,"kind":"b"},{"id":5,"kind":"c"}]`))
	r := newRig(t).rest("things", loose.URL, "", getThing+", search: {path: /things, filters: {q: {field: kind, param: q}}}").open()

	for _, c := range []struct {
		value, want string
		requests    int
	}{
		{"Marit", "NO_DATA", 2},
		{"c", "ANSWERED 5", 2},
		{"b", "ANSWERED 3 truncated", 2},
		{"a", "ANSWERED 1 truncated", 1},
	} {
		plan := r.searchPlan(1, []string{"q", "eq", c.value})
		plan.Queries[0].Conditions[0].Readable = true
		r.want(plan, c.want)
		if got := len(loose.take()); got != c.requests {
			t.Errorf("%s: the source was asked %d times", c.value, got)
		}
	}
}
