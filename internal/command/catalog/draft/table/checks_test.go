package table

import (
	"slices"
	"testing"
)

// The conditions are as PostgreSQL prints them.
func TestOnlyAPlainListOfValuesIsTakenFromACheck(t *testing.T) {
	for condition, want := range map[string][]string{
		`(state = ANY (ARRAY['held'::text, 'it''s, (odd)'::text]))`:                               {"held", "it's, (odd)"},
		`((state)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[]))`: {"a", "b"},
		`((state)::text = ANY (ARRAY[('a'::character varying)::text]))`:                           {"a"},
		`((state IS NULL) OR (state = 'a'::text) OR (state = 'b'::text))`:                         {"a", "b"},
		`("state" = ANY (ARRAY[1, 2]))`:                                                           {"1", "2"},
		`(VALUE = ANY (ARRAY['a'::text]))`:                                                        {"a"},
		`(state <> ALL (ARRAY['a'::text]))`:                                                       nil,
		`(NOT (state = ANY (ARRAY['a'::text])))`:                                                  nil,
		`(lower(state) = ANY (ARRAY['a'::text]))`:                                                 nil,
		`((state = 'a'::text) OR (state ~~ 'b%'::text))`:                                          nil,
		`((state = ANY (ARRAY['a'::text])) OR (length(state) > 3))`:                               nil,
		`(state = ANY ('{a,b}'::text[]))`:                                                         nil,
		`((state)::date = ANY (ARRAY['2020-01-01'::date]))`:                                       nil,
		`(state > 0)`: nil,
	} {
		if got := allowedBy(condition, "state"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", condition, got)
		}
	}
}
