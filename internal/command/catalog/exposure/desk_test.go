package exposure

import (
	"strings"
	"testing"
)

const deskLine = "desk: {sources: [bank], namespaces: [BANK_ACCOUNT], subjects_per_day: 10}\n"

func TestWhatAnEditGivesTheDesk(t *testing.T) {
	withDesk := deskLine + base
	for _, c := range []struct{ from, to, want string }{
		{"subjects_per_day: 10", "subjects_per_day: 11", "subjects_per_day [the desk]"},
		{"subjects_per_day: 10", "subjects_per_day: 9", ""},
		{"[BANK_ACCOUNT]", "[BANK_ACCOUNT, CITY]", "namespace CITY [the desk]; bank city [the desk]"},
		{"[BANK_ACCOUNT]", "[BANK_ACCOUNT, EMAIL]", "namespace EMAIL [the desk]"},
		{"{sources: [bank],", "{sources: [bank, who],", "who [the desk]"},
		{"{sources: [bank],", `{sources: "*",`, "sources [the desk]; notes [the desk]; who [the desk]"},
		{"score: {drop: not needed}", "score: {safe: a number}", "bank score [narrow wide]"},
		// No role gains by this one.
		{"{class: CONFIDENTIAL}", "{class: CONFIDENTIAL, namespace: BANK_ACCOUNT, compare: false}", "bank branch.code [the desk]"},
		{"{class: CONFIDENTIAL}", "{class: CREDENTIAL, namespace: BANK_ACCOUNT}", ""},
		{"kind: {field: kind, param: kind, required: true}\n        iban: {field: iban, param: iban}", "iban: {field: iban, param: iban, reason: asked}",
			"bank filter iban [wide the desk]; bank need for the filter kind [wide]"},
	} {
		if !strings.Contains(withDesk, c.from) {
			t.Fatalf("the base lacks %q", c.from)
		}
		result := diff(t, setupOf(t, withDesk), setupOf(t, strings.Replace(withDesk, c.from, c.to, 1)))
		if got := summary(result.More); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.to, got, c.want)
		}
	}
}

func TestADeskWidensAndItsRemovalNarrows(t *testing.T) {
	const want = "desk [the desk]; namespace BANK_ACCOUNT [the desk]; subjects_per_day [the desk]; bank [the desk]; bank iban [the desk]"
	without := setupOf(t, base)
	with := setupOf(t, deskLine+base)
	if added := diff(t, without, with); summary(added.More) != want || len(added.Less) > 0 {
		t.Errorf("added: got %s, and less: %s", summary(added.More), summary(added.Less))
	}
	if removed := diff(t, with, without); summary(removed.Less) != want || len(removed.More) > 0 {
		t.Errorf("removed: got %s, and more: %s", summary(removed.Less), summary(removed.More))
	}
}
