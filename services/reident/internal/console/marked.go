package console

import (
	"cmp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
)

// markedText is a revealed text as its page shows it.
type markedText struct {
	Text string
	// Parts are all of Text, in order.
	Parts      []part
	Unresolved []leftover
}

// part is a real value if it has a Pseudonym, something that is Unresolved, or else the author's own words.
type part struct {
	Text      string
	Pseudonym string
	// URL opens an id in its system of record.
	URL        string
	Unresolved bool
}

// leftover is one unresolved text, however often it stands there.
type leftover struct {
	Text  string
	Why   string
	Times int
}

var whyUnresolved = map[marks.Kind]string{
	marks.Pseudonym: "is not known in this scope, or is shared by two subjects",
	marks.StandIn:   "is made up, and the desk could not give the real value",
	marks.Token:     "stands for a value that the desk could not give",
	marks.Hash:      "stands for a value that the desk could not give",
	marks.Field:     "names a field that has no single value, or that the desk may not reveal",
	marks.Untagged:  "is made up, and has lost its tag",
	marks.Bucket:    "is a range, and not the real value",
	marks.Redacted:  "stands for something that the agent was not shown",
	marks.Link:      "is a link for the agent, and of no use to a reader",
	marks.Control:   "cannot be seen, and may reorder the text or hide data; a copy includes it",
	marks.Markup:    "is markup, which may hide text or load something where you paste it",
	marks.Date:      "may be a shifted date, and not the real one",
	marks.URL:       "is part of a URL or of markup, which would carry a real value away",
}

// mark cuts a result at its spans, which do not overlap. openURLs has links under their subjects' pseudonyms.
func mark(result marks.Result, openURLs map[string]string) markedText {
	type span struct {
		start, end int
		part       part
	}
	var spans []span
	for _, r := range result.Replaced {
		value := part{Pseudonym: r.Pseudonym}
		if r.Kind == marks.ID {
			value.URL = openURLs[r.Pseudonym]
		}
		spans = append(spans, span{r.Start, r.End, value})
	}
	for _, u := range result.Unresolved {
		spans = append(spans, span{u.Start, u.End, part{Unresolved: true}})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })

	var parts []part
	at := 0
	for _, s := range spans {
		if at < s.start {
			parts = append(parts, part{Text: result.Text[at:s.start]})
		}
		s.part.Text = result.Text[s.start:s.end]
		parts = append(parts, s.part)
		at = s.end
	}
	if at < len(result.Text) {
		parts = append(parts, part{Text: result.Text[at:]})
	}
	return markedText{Text: result.Text, Parts: parts, Unresolved: leftoversOf(result.Unresolved)}
}

func leftoversOf(unresolved []marks.Unresolved) []leftover {
	var all []leftover
	position := map[leftover]int{}
	for _, u := range unresolved {
		key := leftover{Text: u.Text, Why: cmp.Or(whyUnresolved[marks.Kind(u.Kind)], "is not real")}
		i, isListed := position[key]
		if !isListed {
			i = len(all)
			position[key] = i
			all = append(all, key)
		}
		all[i].Times++
	}
	return all
}
