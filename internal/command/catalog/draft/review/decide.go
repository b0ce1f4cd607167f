package review

import (
	"context"
	"errors"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
)

const proposalHelp = `  y                  accept the proposal
  n or Enter         decline it
  all                accept it and the file's remaining proposals
  s  skip    u  undo    q  quit    ?  this help
`

// verdict is an answer about a proposal.
type verdict int

const (
	unclear verdict = iota
	accept
	acceptAll
	decline
	postpone
	takeBack
)

func verdictOf(answer string) verdict {
	switch strings.ToLower(answer) {
	case "y", "yes", "accept":
		return accept
	case "all":
		return acceptAll
	case "", "n", "no", "decline":
		return decline
	case "s", "skip":
		return postpone
	case "u", "undo":
		return takeBack
	}
	return unclear
}

// decide goes through the file's proposals, and has judge give a verdict on each that fits the file.
func (s *session) decide(judge func(*proposal) (verdict, error)) error {
	for s.skipped < len(s.file.proposals) {
		p := s.file.proposals[s.skipped]
		accepted, misfit := s.file.accepting(p)
		if misfit != nil {
			if err := s.passOver(p, misfit); err != nil {
				return err
			}
			continue
		}
		v, err := judge(p)
		if err != nil {
			return err
		}
		if v == acceptAll {
			judge = func(*proposal) (verdict, error) { return accept, nil }
		}
		if err := s.apply(v, p, accepted); err != nil {
			return err
		}
	}
	return nil
}

// passOver declines a proposal that does not fit. If an earlier one is left open, it may yet come to fit, so it stays too.
func (s *session) passOver(p *proposal, misfit error) error {
	name := ruletext.Printable(p.path())
	if s.skipped > 0 {
		s.say("Left %s, which does not fit what is decided so far: %v\n", name, misfit)
		s.skipped++
		return nil
	}
	s.say("Declined %s, which does not fit what is decided: %v\n", name, misfit)
	return s.file.decline(p)
}

func (s *session) apply(v verdict, p *proposal, accepted *document) error {
	before := step{s.file.text, s.skipped}
	switch v {
	case accept, acceptAll:
		s.remember(before)
		s.say("Accepted %s: %s\n", ruletext.Printable(p.path()), p.summary())
		return s.file.save(accepted)
	case postpone:
		return s.skip()
	case takeBack:
		return s.undo()
	default:
		s.remember(before)
		return s.file.decline(p)
	}
}

// summary spells the proposal's keys for a terminal.
func (p *proposal) summary() string { return ruletext.Printable(ruletext.Flow(p.keys)) }

// askProposals lists the file's proposals, so that nobody accepts them all unseen, and then asks about each.
func (s *session) askProposals(ctx context.Context) error {
	s.say("\n%s: %s that would let agents learn more. y accepts, Enter declines, and all accepts the rest.\n",
		s.file.path, plain.Count(len(s.file.proposals), "proposal"))
	for _, p := range s.file.proposals {
		s.say("  %s\n", p.summary())
	}
	return s.decide(func(p *proposal) (verdict, error) {
		s.say("\n%s\n  %s\n", ruletext.Printable(p.path()), p.summary())
		s.say("  %s\n  Decide %s.\n", ruletext.Printable(p.note), p.question())
		return s.askVerdict(ctx)
	})
}

// askVerdict takes a script's unclear answer for a no, since it was written for another question.
func (s *session) askVerdict(ctx context.Context) (verdict, error) {
	for {
		answer, err := s.ask(ctx, "[y/N] > ")
		v := verdictOf(answer)
		switch {
		case err != nil:
			return unclear, err
		case strings.EqualFold(answer, "q"), strings.EqualFold(answer, "quit"):
			return unclear, errQuit
		case v == takeBack && len(s.history) == 0:
			s.say("  There is no answer about a proposal to undo.\n")
		case v != unclear:
			return v, nil
		case s.live || answer == "?":
			s.say("%s", proposalHelp)
		default:
			return decline, nil
		}
	}
}

// declineUnanswered declines the proposals for which the answers ran out.
func declineUnanswered(t *terminal, files []*file) error {
	var failures []error
	for _, f := range files {
		if len(f.proposals) > 0 {
			t.say("%s: declined %s, since the answers ended. To be asked again, delete them there and draft with --update.\n",
				f.path, plain.Count(len(f.proposals), "proposal"))
			failures = append(failures, f.decline(f.proposals...))
		}
	}
	return errors.Join(failures...)
}
