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

// Parse reads exactly one JSON value.
func Parse(data []byte) (*Node, error) { return ParseIn(nil, data) }

// ParseIn is Parse for a tree that is not needed once nodes is released. Its texts outlive that.
func ParseIn(nodes *slab.Slab[Node], data []byte) (*Node, error) {
	values, err := parseAll(nodes, data)
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, ErrSyntax
	}
	return &values[0], nil
}

// ParseAll reads any number of JSON values, each starting on a line of its own.
func ParseAll(data []byte) ([]Node, error) { return parseAll(nil, data) }

func parseAll(nodes *slab.Slab[Node], data []byte) ([]Node, error) {
	p := parsers.Get().(*parser)
	defer p.release()
	// The decoder reads a bytes.Buffer in place, and every Text is a slice of
	// one string, so a document costs few allocations.
	p.text, p.input, p.nodes = string(data), *bytes.NewBuffer(data), nodes
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true)) // container refuses them, at less cost
	for {
		rest := p.text[p.end:]
		next := strings.TrimLeft(rest, " \t\r\n")
		if next == "" {
			return p.keep(p.open), nil
		}
		if len(p.open) > 0 && !strings.ContainsAny(rest[:len(rest)-len(next)], "\r\n") {
			return nil, ErrSyntax
		}
		switch err := p.value("", 1); {
		case err == nil:
			if p.values+len(p.open) > MaxValues {
				return nil, ErrTooMany
			}
		case errors.Is(err, ErrTooDeep), errors.Is(err, ErrTooMany), errors.Is(err, ErrDuplicateKey):
			return nil, err
		case !utf8.Valid(data):
			return nil, ErrEncoding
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

func unquote(token string) (string, error) {
	if strings.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1], nil
	}
	plain, err := jsontext.AppendUnquote(nil, token)
	return string(plain), err
}

// value reads the next value to the end of open.
func (p *parser) value(key string, depth int) error {
	text, err := p.token()
	if err != nil {
		return err
	}
	kind := Number
	switch text[0] {
	case '"':
		kind = String
		text, err = unquote(text)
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
	p.open = append(p.open, Node{Kind: kind, Key: key, Text: text})
	return err
}

func (p *parser) child(of Kind, depth int) error {
	if of == Array {
		return p.value("", depth)
	}
	key, err := p.token()
	if key == "}" {
		return errClosed
	} else if err == nil {
		key, err = unquote(key)
	}
	if err != nil {
		return err
	}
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
