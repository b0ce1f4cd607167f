package ruletext

import "strings"

const (
	because = " because "
	// OwnersSay is the whole reason of a hint whose rule the API's owners wrote, and nothing speaks against.
	OwnersSay = "the API's owners say so in x-dataprism"
	// maxTries bounds the search for the brace that ends a hint's rule.
	maxTries = 200
)

// Hint returns the text of a todo that suggests a rule.
func Hint(rule, reason string) string { return rule + because + reason }

// ParseHint returns the rule that a todo starts with, and the rest. The rule is
// nil if there is none, as in most todos that a person wrote.
func ParseHint(hint string, parse Parser) (*Rule, string) {
	hint = strings.TrimSpace(hint)
	for end, tries := 0, 0; strings.HasPrefix(hint, "{") && tries < maxTries; tries++ {
		next := strings.IndexByte(hint[end:], '}')
		if next < 0 {
			break
		}
		end += next + 1
		if rule, err := parse(hint[:end]); err == nil {
			return rule, strings.TrimSpace(strings.TrimPrefix(hint[end:], because))
		}
	}
	return nil, hint
}
