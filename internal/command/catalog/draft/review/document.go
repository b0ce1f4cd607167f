package review

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/base/yamlnode"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// These bound the walk of a file whose aliases multiply it.
const (
	maxVisits = 200_000
	maxDepth  = 256
)

// todo is one rule that is not reviewed yet.
type todo struct {
	// paths name each field that has the rule, as ENTITY.field. An alias gives it several.
	paths []string
	// suggestion is nil if the hint makes none. note is the rest of the hint.
	suggestion *ruletext.Rule
	note       string
	// isPaging is set if the todo is the paging of an entity or its search, and not a field's rule.
	isPaging bool

	rule *yaml.Node
	// key is the index of "todo" in the rule's content.
	key int
}

// document is a catalogue file's text, with its todos in order.
type document struct {
	source
	root  *yaml.Node
	todos []*todo
	// proposals are asked about after the todos.
	proposals []*proposal
	hints     hints
}

// hints keeps parsed hints, since a file is parsed again after each answer.
type hints map[string]todo

func parseDocument(text string, known hints) (*document, error) {
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil || len(parsed.Content) == 0 {
		return nil, errors.New("it is not valid YAML")
	}
	w := walk{document: &document{source: newSource(text), root: parsed.Content[0], hints: known}, byRule: map[*yaml.Node]*todo{}}
	w.walker.Report = func(problem yamlnode.Problem, _ *yaml.Node) {
		if problem == yamlnode.MergeOfItself {
			w.endless = true
		}
	}
	for _, entity := range w.entries(yamlnode.Get(w.root, "entities")) {
		w.rule(entity.Value, entity.Key.Value, 0)
		w.findProposals(entity)
	}
	if w.tooFar() {
		return nil, errors.New("it nests or expands too far; look for an alias that refers to itself")
	}
	return w.document, nil
}

type walk struct {
	*document
	byRule map[*yaml.Node]*todo
	walker yamlnode.Walker
	// endless is set once aliases have led round in a circle, or deeper than any real file goes.
	endless bool
}

func (w *walk) tooFar() bool { return w.endless || w.walker.Steps > maxVisits }

// entries returns none once the walk has gone too far, which ends it.
func (w *walk) entries(n *yaml.Node) []yamlnode.Entry {
	if w.tooFar() {
		return nil
	}
	return w.walker.Entries(n)
}

// rule finds the todos of a rule, or of an entity, which has fields as a rule does.
func (w *walk) rule(n *yaml.Node, path string, depth int) {
	if depth > maxDepth {
		w.endless = true
	}
	for _, e := range w.entries(n) {
		switch e.Key.Value {
		case "fields":
			for _, field := range w.entries(e.Value) {
				w.rule(field.Value, path+"."+field.Key.Value, depth+1)
			}
		case "cases":
			for _, c := range w.entries(e.Value) {
				w.rule(c.Value, path+"["+c.Key.Value+"]", depth+1)
			}
		case "else":
			w.rule(e.Value, path+"[else]", depth+1)
		case "values":
			w.rule(e.Value, path+".*", depth+1)
		case "paging":
			w.paging(e.Value, path+".paging")
		case "search":
			if depth == 0 {
				w.paging(yamlnode.Get(e.Value, "paging"), path+".search.paging")
			}
		case "todo":
			if depth > 0 {
				w.found(e.In, e.Index, e.Value.Value, path)
			}
		}
	}
}

func (w *walk) paging(n *yaml.Node, path string) {
	for _, e := range w.entries(n) {
		if e.Key.Value != "todo" || w.byRule[e.In] != nil {
			continue
		}
		t := &todo{paths: []string{path}, isPaging: true, rule: e.In, key: e.Index}
		t.suggestion, t.note = ruletext.ParseHint(e.Value.Value, ruletext.ParsePaging)
		w.byRule[e.In] = t
		w.todos = append(w.todos, t)
	}
}

func (w *walk) found(rule *yaml.Node, key int, hint, path string) {
	if t := w.byRule[rule]; t != nil {
		t.paths = append(t.paths, path)
		return
	}
	t, ok := w.hints[hint]
	if !ok {
		t.suggestion, t.note = ruletext.ParseHint(hint, ruletext.Parse)
		w.hints[hint] = t
	}
	if t.suggestion == nil && len(rule.Content) > 2 { // as in {class: PII, todo: ask legal}
		rest := yaml.Node{Kind: yaml.MappingNode, Content: slices.Delete(slices.Clone(rule.Content), key, key+2)}
		t.suggestion, _ = ruletext.Parse(ruletext.Flow(&rest)) // what is no rule suggests none
	}
	t.paths, t.rule, t.key = []string{path}, rule, key
	w.byRule[rule], w.todos = &t, append(w.todos, &t)
}

// splice replaces a stretch of the text.
type splice struct {
	from, to int
	with     string
}

// with returns the text with these rules in place of their todos, and every other byte as it was.
func (d *document) with(rules map[*todo]*ruletext.Rule) string {
	var splices []splice
	for t, rule := range rules {
		splices = append(splices, d.splices(t, rule)...)
	}
	return d.spliced(splices)
}

// spliced returns the text with these changes. Insertions at one place keep their order.
func (d *document) spliced(splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var out strings.Builder
	at := 0
	for _, s := range splices {
		if s.from >= at { // else it lies within a rule that is replaced whole
			out.WriteString(d.text[at:s.from] + s.with)
			at = s.to
		}
	}
	return out.String() + d.text[at:]
}

// splices writes the rule where the todo stands, and takes out any keys beside it.
func (d *document) splices(t *todo, rule *ruletext.Rule) (all []splice) {
	flow := t.rule.Style&yaml.FlowStyle != 0
	for i := 0; i < len(t.rule.Content); i += 2 {
		key, value := t.rule.Content[i], t.rule.Content[i+1]
		s := splice{from: d.start(key), to: d.pairEnd(key, value)}
		lineStart, lineEnd := d.lines[key.Line-1], d.until(s.to, breaks)
		switch next := d.skip(s.to); {
		case i == t.key && flow:
			s.with = strings.Join(rule.Pairs(), ", ")
		case i == t.key:
			s.with = strings.Join(rule.Pairs(), d.newline(key)+strings.Repeat(" ", key.Column-1)) + d.headerComment(value)
		case flow && i > t.key: // with the comma before it
			comma := d.skip(d.pairEnd(t.rule.Content[i-2], t.rule.Content[i-1]))
			if strings.TrimSpace(d.text[comma+1:s.from]) == "" {
				s.from = comma
			} else {
				all = append(all, splice{from: comma, to: comma + 1})
			}
		case flow:
			all = append(all, splice{from: next, to: len(d.text) - len(strings.TrimLeft(d.text[next+1:], " "))})
		case strings.TrimSpace(d.text[lineStart:s.from]+d.text[s.to:lineEnd]) == "":
			s.from, s.to = lineStart, min(lineEnd+len(d.newline(key)), len(d.text))
		}
		all = append(all, s)
	}
	return all
}

// settled returns the document with these rules in place of their todos, once
// it has seen that the new text means exactly that.
func (d *document) settled(rules map[*todo]*ruletext.Rule) (*document, error) {
	contents := map[*yaml.Node][]*yaml.Node{}
	for t, rule := range rules {
		contents[t.rule] = rule.Node().Content
	}
	next, err := parseDocument(d.with(rules), d.hints)
	if err != nil || next.spelling(nil) != d.spelling(contents) {
		return nil, errLayout
	}
	return next, nil
}

// spelling writes out what a document means, with new content in some of its mappings.
// Two documents that are spelt the same differ only in layout and comments.
func (d *document) spelling(contents map[*yaml.Node][]*yaml.Node) string {
	for mapping, content := range contents {
		defer func(original []*yaml.Node) { mapping.Content = original }(mapping.Content)
		mapping.Content = content
	}
	return ruletext.Flow(d.root)
}

// faults lists what the catalogue finds wrong with a text, apart from its todos.
func faults(text string) (messages []string) {
	_, err := catalog.Parse(catalog.File{Data: []byte(text)})
	all, _ := errors.AsType[yamlconf.Faults](err)
	for _, fault := range all {
		if !strings.Contains(fault.Message, "is not reviewed yet") {
			messages = append(messages, fault.Message)
		}
	}
	return messages
}

// objection returns a fault that giving a todo this rule would bring. One that
// the suggestions still to be reviewed would mend, such as a subject that names
// a later todo, is none.
func (d *document) objection(t *todo, rule *ruletext.Rule) error {
	fresh := faults(d.with(map[*todo]*ruletext.Rule{t: rule}))
	if len(fresh) == 0 {
		return nil
	}
	foreseen := map[*todo]*ruletext.Rule{t: rule}
	for _, other := range d.todos {
		if other != t && other.suggestion != nil {
			foreseen[other] = other.suggestion
		}
	}
	before, finally := faults(d.text), faults(d.with(foreseen))
	for _, message := range fresh {
		if !slices.Contains(before, message) && slices.Contains(finally, message) {
			return errors.New(ruletext.Printable(message))
		}
	}
	return nil
}
