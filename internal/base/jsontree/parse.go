package jsontree

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/base/slab"
)

const (
	// MaxDepth limits how deeply a document may nest.
	MaxDepth = 64
	// MaxValues limits the values in one input. Each costs far more memory than
	// the two bytes that it can be written in.
	MaxValues = 500_000
)

// The ways in which parsing fails.
var (
	ErrSyntax       = errors.New("not valid JSON")
	ErrEncoding     = errors.New("not valid UTF-8")
	ErrDuplicateKey = errors.New("an object has the same key twice")
	ErrTooMany      = errors.New("more than 500,000 values")
	ErrTooDeep      = errors.New("nested more than 64 levels deep")
)

// Parse reads exactly one JSON value. Half a surrogate pair is ErrSyntax.
func Parse(data []byte) (*Node, error) { return only(parse(data, options{})) }

// ParseAll reads what a source sent: any number of JSON values, each starting on a
// line of its own. Sources cut text within an emoji, so half a surrogate pair is repaired.
func ParseAll(data []byte) ([]Node, error) { return parse(data, options{repairs: true}) }

// ParseList reads one array of values that ParseAll has read, so the array does not
// count towards MaxDepth. The tree ends when nodes is released, and its texts outlive that.
func ParseList(nodes *slab.Slab[Node], data []byte) (*Node, error) {
	return only(parse(data, options{nodes: nodes, repairs: true, freeLevels: 1}))
}

type options struct {
	// nodes is where the tree is kept, or nil for the heap.
	nodes   *slab.Slab[Node]
	repairs bool
	// freeLevels is how many of the outermost levels do not count towards MaxDepth.
	freeLevels int
}

func only(values []Node, err error) (*Node, error) {
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, ErrSyntax
	}
	return &values[0], nil
}

func parse(data []byte, o options) ([]Node, error) {
	// The decoder has one option for both bad UTF-8 and half a pair, so the first is refused here.
	if !utf8.Valid(data) {
		return nil, ErrEncoding
	}
	p := parsers.Get().(*parser)
	defer p.release()
	// The decoder reads a bytes.Buffer in place, and every Text is a slice of
	// one string, so a document costs few allocations.
	p.text = string(data)
	p.input = *bytes.NewBuffer(data)
	p.nodes = o.nodes
	// container refuses duplicate names, at less cost.
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(o.repairs))
	for {
		rest := p.text[p.end:]
		next := strings.TrimLeft(rest, " \t\r\n")
		if next == "" {
			return p.keep(p.open), nil
		}
		if len(p.open) > 0 && !strings.ContainsAny(rest[:len(rest)-len(next)], "\r\n") {
			return nil, ErrSyntax
		}
		switch err := p.value("", 1-o.freeLevels); {
		case err == nil:
			if p.values+len(p.open) > MaxValues {
				return nil, ErrTooMany
			}
		case errors.Is(err, ErrTooDeep), errors.Is(err, ErrTooMany), errors.Is(err, ErrDuplicateKey):
			return nil, err
		default:
			return nil, ErrSyntax
		}
	}
}

type parser struct {
	text    string
	input   bytes.Buffer
	decoder jsontext.Decoder
	// end is where the latest token ends.
	end int
	// open holds the children of the containers that are being read.
	open   []Node
	nodes  *slab.Slab[Node]
	values int
	// deepest is the most that open has held.
	deepest int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// release keeps the parser's buffers for the next document, and nothing of this one.
func (p *parser) release() {
	if cap(p.open) <= 8192 {
		clear(p.open[:max(p.deepest, len(p.open))])
		p.text, p.input, p.end, p.open, p.nodes, p.values, p.deepest = "", bytes.Buffer{}, 0, p.open[:0], nil, 0, 0
		p.decoder.Reset(&p.input)
		parsers.Put(p)
	}
}

// errClosed is the end of a container, where its next child could have been.
var errClosed = errors.New("no more children")

// token returns the next token as it is written.
func (p *parser) token() (string, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return "", err
	}
	start := p.end
	for c := p.text[start]; c <= ' ' || c == ',' || c == ':'; c = p.text[start] {
		start++
	}
	p.end = int(p.decoder.InputOffset())
	return p.text[start:p.end], nil
}

// unquote returns the content of a string that the decoder has accepted. The only
// fault left is half a surrogate pair, for which AppendUnquote writes U+FFFD.
func unquote(token string) (text string, repaired bool) {
	if strings.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1], false
	}
	plain, err := jsontext.AppendUnquote(nil, token)
	return string(plain), err != nil
}

// value reads the next value to the end of open.
func (p *parser) value(key string, depth int) error {
	text, err := p.token()
	if err != nil {
		return err
	}
	kind := Number
	repaired := false
	switch text[0] {
	case '"':
		kind = String
		text, repaired = unquote(text)
	case '{':
		return p.container(key, Object, depth)
	case '[':
		return p.container(key, Array, depth)
	case ']':
		return errClosed
	case 't', 'f':
		kind = Bool
	case 'n':
		kind = Null
	}
	p.open = append(p.open, Node{Kind: kind, Repaired: repaired, Key: key, Text: text})
	return nil
}

func (p *parser) child(of Kind, depth int) error {
	if of == Array {
		return p.value("", depth)
	}
	key, err := p.token()
	if err != nil {
		return err
	}
	if key == "}" {
		return errClosed
	}
	key, _ = unquote(key) // two keys that are repaired to the same are duplicates
	return p.value(key, depth)
}

func (p *parser) container(key string, kind Kind, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	start, mark := p.end-1, len(p.open)
	err := p.child(kind, depth+1)
	for ; err == nil; err = p.child(kind, depth+1) {
		if p.values++; p.values > MaxValues {
			return ErrTooMany
		}
	}
	if !errors.Is(err, errClosed) {
		return err
	} else if kind == Object && repeatsKey(p.open[mark:]) {
		return ErrDuplicateKey
	}
	p.deepest = max(p.deepest, len(p.open))
	p.open = append(p.open[:mark], Node{Kind: kind, Key: key, Text: p.text[start:p.end], Children: p.keep(p.open[mark:])})
	return nil
}

func repeatsKey(members []Node) bool {
	if len(members) > 32 {
		seen := make(map[string]struct{}, len(members))
		for i := range members {
			seen[members[i].Key] = struct{}{}
		}
		return len(seen) < len(members)
	}
	for i := range members {
		for j := range i {
			if members[i].Key == members[j].Key {
				return true
			}
		}
	}
	return false
}

// keep moves finished children out of open.
func (p *parser) keep(children []Node) []Node {
	if p.nodes == nil {
		return append(make([]Node, 0, len(children)), children...)
	}
	return append(p.nodes.Take(len(children))[:0], children...)
}
