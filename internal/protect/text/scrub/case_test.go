package scrub

import "testing"

func TestAnIDInAnotherCaseIsNotItsSubjectWhereCaseMatters(t *testing.T) {
	scrubber := New([]Known{{Kind: ID, Value: "001Dn00000Kq7Zx", Shown: "<id>", CaseMatters: true}}, nil)
	for text, want := range map[string]string{
		"see 001Dn00000Kq7Zx.": "see <id>.",
		"see 001Dn00000Kq7ZX.": "see " + Redacted + ".",
	} {
		if got, _ := scrubber.Text(text, Options{}); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
