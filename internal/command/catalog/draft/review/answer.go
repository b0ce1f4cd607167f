package review

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
)

const help = `  Enter              accept the suggestion; one that is safe asks for your reason
  safe REASON        pass the value unchanged
  drop [REASON]      leave it out
  text               scrub it as free text
  class CLASS [NAMESPACE]
  id TYPE [owner]    the object's own id
  ref TYPE [owner]   another subject's id
  {…}                any rule, in YAML on one line
  c  change    s  skip    u  undo    q  quit    ?  this help
  all                accept every remaining suggestion that passes nothing unchanged
`

var errNoReason = errors.New("safe needs a reason that a reviewer can check, such as: safe closed set")

// objects matches an answer that speaks against passing a value, which must not be taken for the reason to pass it.
var objects = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((it|this|that)( is|['’]s) )?(nope|nah|never|no way|unsafe|unsure|sensitive|personal|private|pii|phi|confidential|` +
		`redact|hide|mask|remove|hash|tokeni[sz]e|cancel|back|exit|stop)( it| this| that| data)?$|` +
		`\b(not|isn['’]?t) (safe|sure)\b|^(do not|don['’]?t) (know|pass|show)\b`)
})

// checkReason refuses what is only a way of saying yes or no, or a command typed at the wrong prompt.
func checkReason(reason string) error {
	word := strings.ToLower(strings.TrimFunc(reason, func(r rune) bool { return !unicode.IsLetter(r) }))
	empty := []string{"yes", "okay", "safe", "accept", "true", "false", "null", "skip", "quit", "undo", "all", "change", "help", "todo", "reason", "text", "drop"}
	if len(word) < 3 || slices.Contains(empty, word) || objects().MatchString(word) {
		return errNoReason
	}
	return nil
}

// parse reads an answer to the todo.
func (t *todo) parse(answer string) (*ruletext.Rule, error) {
	if !t.isPaging {
		return parseRule(answer)
	}
	return ruletext.ParsePaging(answer)
}

// parseRule reads a rule as it is typed: in short, or as YAML with or without its braces.
func parseRule(answer string) (*ruletext.Rule, error) {
	text, err := longhand(answer)
	if err != nil {
		return nil, err
	}
	rule, err := ruletext.Parse(text)
	if err != nil {
		return nil, errors.New(ruletext.Printable(err.Error()))
	}
	for _, reason := range rule.Reasons() {
		if err := checkReason(reason); err != nil {
			return nil, err
		}
	}
	return rule, nil
}

func longhand(answer string) (string, error) {
	verb, rest, _ := strings.Cut(answer, " ")
	verb, rest = strings.ToLower(verb), strings.TrimSpace(rest)
	args := strings.Fields(strings.ToUpper(rest))
	switch {
	case strings.HasPrefix(answer, "{"):
		return answer, nil
	case verb == "safe" || verb == "safe:":
		return "{safe: " + ruletext.Quote(unquoted(rest)) + "}", checkReason(rest)
	case (verb == "drop" || verb == "drop:") && rest == "":
		return "{drop: not needed by agents}", nil
	case verb == "drop" || verb == "drop:":
		return "{drop: " + ruletext.Quote(unquoted(rest)) + "}", nil
	case strings.HasSuffix(verb, ":"):
		return "{" + answer + "}", nil
	case verb == "text" && rest == "":
		return "{text: true}", nil
	case verb == "class" && len(args) == 2:
		return "{class: " + ruletext.Quote(args[0]) + ", namespace: " + ruletext.Quote(args[1]) + "}", nil
	case !slices.Contains([]string{"class", "id", "ref"}, verb):
	case len(args) == 1:
		return "{" + verb + ": " + ruletext.Quote(args[0]) + "}", nil
	case len(args) == 2 && args[1] == "OWNER":
		return "{" + verb + ": " + ruletext.Quote(args[0]) + ", owner: true}", nil
	}
	return "", errors.New("that is neither a rule nor a command; ? lists them")
}

// unquoted takes off the quotes that someone used to YAML puts around a reason.
func unquoted(text string) string {
	for _, quote := range []string{`"`, "'"} {
		if len(text) > 1 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) && strings.Count(text, quote) == 2 {
			return text[1 : len(text)-1]
		}
	}
	return text
}

// meantAsRule reports whether text that is no valid rule looks like a try at one.
func meantAsRule(text string) bool {
	parts := strings.Fields(strings.ToLower(text))
	return strings.HasPrefix(text, "{") || len(parts) <= 3 && slices.Contains([]string{"class", "id", "ref", "text"}, strings.TrimSuffix(parts[0], ":"))
}
