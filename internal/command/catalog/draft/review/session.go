package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
)

// maxUndo is how many answers can be taken back.
const maxUndo = 50

// session takes a person through the todos of one file.
type session struct {
	*terminal
	file *file
	// skipped counts the todos before the current one, which are all left as they are.
	skipped int
	history []step
}

// step is the state before an answer.
type step struct {
	text    string
	skipped int
}

// refused is an answer that cannot be taken. The file is as it was.
type refused struct{ error }

func (s *session) run(ctx context.Context) error {
	total := len(s.file.todos)
	s.say("%s: %s. Enter accepts, ? lists the other answers, and each is saved at once.\n", s.file.path, plain.Count(total, "todo"))
	for s.skipped < len(s.file.todos) {
		t := s.file.todos[s.skipped]
		s.show(t, total-len(s.file.todos)+s.skipped+1, total)
		answer, err := s.ask(ctx, "> ")
		if err == nil {
			err = s.obey(ctx, t, answer)
		}
		if _, ok := errors.AsType[refused](err); ok && s.live {
			s.say("  Not taken: %v\n", err)
		} else if ok {
			// Asking again would give this field the answer that a script meant for the next.
			return fmt.Errorf("%s: %w", ruletext.Printable(t.paths[0]), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) show(t *todo, number, total int) {
	s.say("\n[%d/%d] %s\n", number, total, ruletext.Printable(t.paths[0]))
	if len(t.paths) > 1 {
		s.say("  shared, through an alias, with %s\n", ruletext.Printable(strings.Join(t.paths[1:], ", ")))
	}
	note := ruletext.Printable(strings.Join(strings.Fields(t.note), " "))
	if t.suggestion == nil {
		s.say("  todo: %s\n  There is no suggestion. Type a rule, or Enter to skip.\n", note)
	} else {
		s.say("  %s\n  %s\n", t.suggestion, note)
	}
}

func (s *session) obey(ctx context.Context, t *todo, answer string) (err error) {
	switch strings.ToLower(answer) {
	case "", "y", "yes", "a", "accept":
		return s.accept(ctx, t)
	case "s", "skip":
		return s.skip()
	case "q", "quit":
		return errQuit
	case "?", "h", "help":
		s.say("%s", help)
		return nil
	case "u", "undo":
		return s.undo()
	case "all":
		return s.settle(accepted(s.file.todos[s.skipped:], protects))
	case "c", "change", "n", "no":
		if answer, err = s.ask(ctx, "  The rule, or Enter to skip: "); err != nil {
			return err
		} else if answer == "" {
			return s.skip()
		}
	}
	if strings.EqualFold(answer, "safe") && !t.isPaging {
		rule, _ := ruletext.Parse("{safe: not given yet}")
		return s.askReason(ctx, t, rule)
	}
	rule, err := t.parse(answer)
	if err != nil {
		return refused{err}
	}
	return s.take(t, rule)
}

func (s *session) accept(ctx context.Context, t *todo) error {
	switch {
	case t.suggestion == nil:
		return s.skip()
	case !protects(t):
		return s.askReason(ctx, t, t.suggestion)
	}
	return s.take(t, t.suggestion)
}

// askReason is the only way in which an accepted suggestion becomes safe.
func (s *session) askReason(ctx context.Context, t *todo, rule *ruletext.Rule) error {
	reason, err := s.ask(ctx, "  This passes the value unchanged. Type why that is safe, or Enter to skip: ")
	switch {
	case err != nil:
		return err
	case slices.Contains([]string{"q", "quit"}, strings.ToLower(reason)):
		return errQuit
	case checkReason(reason) != nil:
		s.say("  That is no reason, so it stays a todo.\n")
		return s.skip()
	}
	// "drop it" or "class PII" here is a change of mind, and not a reason to pass the value.
	if typed, err := parseRule(reason); err == nil {
		return s.take(t, typed)
	} else if meantAsRule(reason) {
		return refused{err}
	}
	if rule, err = rule.WithReason(unquoted(reason)); err != nil {
		return refused{err}
	}
	return s.take(t, rule)
}

func (s *session) take(t *todo, rule *ruletext.Rule) error {
	if err := s.file.objection(t, rule); err != nil {
		return refused{err}
	}
	return s.settle(map[*todo]*ruletext.Rule{t: rule})
}

func (s *session) settle(rules map[*todo]*ruletext.Rule) error {
	before := step{s.file.text, s.skipped}
	err := s.file.settle(rules)
	if errors.Is(err, errLayout) {
		return refused{err}
	} else if err == nil {
		s.remember(before)
	}
	return err
}

func (s *session) skip() error {
	s.remember(step{s.file.text, s.skipped})
	s.skipped++
	return nil
}

func (s *session) remember(before step) {
	s.history = append(s.history[max(0, len(s.history)-maxUndo+1):], before)
}

func (s *session) undo() error {
	if len(s.history) == 0 {
		return refused{errors.New("there is nothing to undo in this file")}
	}
	last := s.history[len(s.history)-1]
	s.history, s.skipped = s.history[:len(s.history)-1], last.skipped
	if last.text == s.file.text {
		return nil
	}
	earlier, err := parseDocument(last.text, s.file.hints)
	if err != nil {
		return err
	}
	return s.file.save(earlier)
}

// protects reports whether a todo has a suggestion that passes nothing unchanged.
func protects(t *todo) bool { return t.suggestion != nil && len(t.suggestion.Reasons()) == 0 }

// byOwners reports whether the API's owners wrote the suggestion, with any reasons in it, and the draft saw nothing against it.
func byOwners(t *todo) bool { return t.suggestion != nil && t.note == ruletext.OwnersSay }

func accepted(todos []*todo, test func(*todo) bool) map[*todo]*ruletext.Rule {
	rules := map[*todo]*ruletext.Rule{}
	for _, t := range todos {
		if test(t) {
			rules[t] = t.suggestion
		}
	}
	return rules
}
