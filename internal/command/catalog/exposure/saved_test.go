package exposure

import (
	"strings"
	"testing"
)

func TestFilesMeanTheSameHoweverTheyAreSaved(t *testing.T) {
	anchored := strings.NewReplacer(
		"narrow: {tools:", "narrow: &role {tools:",
		"  own: {", "  own: {<<: {actions: {PII: pass}, text: scrub}, ",
		"agent: {ref: AGENT}", "agent: {<<: [{ref: AGENT}, {ref: OTHER}]}",
		"born: {class: PII,", "born: &date {class: PII,", "opened: {class: PII, namespace: DATE}", "opened: {<<: *date, namespace: DATE}",
		"current: {class: CONTACT}", "current: &contact {class: CONTACT}", "else: {class: CONTACT}", "else: *contact",
	).Replace(base)
	each := func(text string, save func(string) string) string {
		documents := strings.Split(text, "---\n")
		for i := range documents {
			documents[i] = save(documents[i])
		}
		return strings.Join(documents, "---\n")
	}
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n") }
	for name, saved := range map[string]string{"anchors": anchored, "BOM and CRLF": each(base, windows), "all": each(anchored, windows)} {
		if result := diff(t, setupOf(t, base), setupOf(t, saved)); result.More != nil || result.Less != nil || saved == base {
			t.Errorf("%s: %+v", name, result)
		}
	}
}
