package yamlconf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Pos is where a mapping stands in its file. A struct that embeds Pos has it
// filled in, so that later checks can point at a line too.
type Pos struct {
	File string
	Line int
	keys map[string]statedKey
}

// statedKey is the line of a key, and what else its value could mean.
type statedKey struct {
	line  int
	doubt Doubt
}

// Key returns the position of a key of the mapping, or of the mapping itself
// if it lacks the key.
func (p Pos) Key(name string) Pos {
	return Pos{File: p.File, Line: cmp.Or(p.keys[name].line, p.Line)}
}

// Has reports whether the mapping states the key.
func (p Pos) Has(name string) bool { return p.keys[name].line != 0 }

// DoubtOf returns what else a key's value, or an item of its list, could mean than its text.
func (p Pos) DoubtOf(name string) Doubt { return p.keys[name].doubt }

// Fault is one thing wrong with a file. Its message gives the cause and the
// remedy, and never a value from the file.
type Fault struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message) }

// Faults collects every fault, so that a user can mend them in one go.
type Faults []Fault

// Add notes a fault.
func (f *Faults) Add(at Pos, format string, args ...any) {
	// A message can name a key, which must not start a line or steer a terminal.
	message := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, fmt.Sprintf(format, args...))
	*f = append(*f, Fault{at.File, max(at.Line, 1), message})
}

// Require notes a fault for each of the keys that the mapping lacks.
func (f *Faults) Require(in Pos, keys ...string) {
	for _, key := range keys {
		if !in.Has(key) {
			f.Add(in, "%q is missing; add it", key)
		}
	}
}

// Check notes err, if there is one, against a key of the mapping.
func (f *Faults) Check(in Pos, key string, err error) {
	if err != nil {
		f.Add(in.Key(key), "%s: %v", key, err)
	}
}

// Sorted returns the faults in file order, each once.
func (f Faults) Sorted() Faults {
	var once Faults
	seen := map[Fault]bool{}
	for _, fault := range f {
		if !seen[fault] {
			seen[fault], once = true, append(once, fault)
		}
	}
	slices.SortStableFunc(once, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return once
}

// Err returns the faults as an error, or nil if there are none.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	return f.Sorted()
}

func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.String()
	}
	return strings.Join(lines, "\n")
}

// Nearest returns the candidate with the smallest edit distance from word.
func Nearest[S ~string](word string, candidates []S) S {
	if len(candidates) == 0 {
		return ""
	}
	word = strings.ToLower(word[:min(len(word), 64)])
	return slices.MinFunc(candidates, func(a, b S) int {
		return distance(word, strings.ToLower(string(a))) - distance(word, strings.ToLower(string(b)))
	})
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
