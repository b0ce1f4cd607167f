package review

import "testing"

func TestAnObjectionIsNoReasonToPass(t *testing.T) {
	for reason, taken := range map[string]bool{
		"not safe": false, "No, it isn't safe!": false, "nope": false, "no way": false, "Redact": false, "hide it": false, "it's personal data": false,
		"PII": false, "not sure": false, "don't know": false,
		"not personal": true, "no personal data": true, "hash of the build": true, "private or public": true, "never sensitive": true,
	} {
		if err := checkReason(reason); (err == nil) != taken {
			t.Errorf("%q: %v", reason, err)
		}
	}
}
