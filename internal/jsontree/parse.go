package jsontree

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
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
func Parse(data []byte) (*Node, error) {
	values, err := ParseAll(data)
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, ErrSyntax
	}
	return &values[0], nil
}

// ParseAll reads any number of JSON values, each starting on a line of its own.
func ParseAll(data []byte) ([]Node, error) {
	// The decoder reads a bytes.Buffer in place, and every Text is a slice of
	// one string, so a document costs few allocations.
	p := parser{text: string(data), decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	var values []Node
	for {
		rest := p.text[p.decoder.InputOffset():]
		next := strings.TrimLeft(rest, " \t\r\n")
		if next == "" {
			return values, nil
		}
		if len(values) > 0 && !strings.ContainsAny(rest[:len(rest)-len(next)], "\r\n") {
			return nil, ErrSyntax
		}
		value, err := p.value(1)
		switch {
		case err == nil:
			if values = append(values, value); p.values+len(values) > MaxValues {
				return nil, ErrTooMany
			}
		case errors.Is(err, ErrTooDeep), errors.Is(err, ErrTooMany):
			return nil, err
		case errors.Is(err, jsontext.ErrDuplicateName):
			return nil, ErrDuplicateKey
		case !utf8.Valid(data):
			return nil, ErrEncoding
		default:
			return nil, ErrSyntax
		}
	}
}

type parser struct {
	text    string
	decoder *jsontext.Decoder
	// open holds the children of the containers that are being read.
	open   []Node
	slab   []Node
	values int
}

func (p *parser) value(depth int) (Node, error) {
	kind := p.decoder.PeekKind()
	if kind == '{' || kind == '[' {
		return p.container(kind == '{', depth)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Node{}, err
	}
	end := int(p.decoder.InputOffset())
	text := p.text[end-len(raw) : end]
	switch kind {
	case '"':
		if strings.IndexByte(text, '\\') < 0 {
			return Node{Kind: String, Text: text[1 : len(text)-1]}, nil
		}
		plain, err := jsontext.AppendUnquote(nil, raw)
		return Node{Kind: String, Text: string(plain)}, err
	case '0':
		return Node{Kind: Number, Text: text}, nil
	case 't', 'f':
		return Node{Kind: Bool, Text: text}, nil
	case 'n':
		return Node{Kind: Null, Text: text}, nil
	}
	return Node{}, io.ErrUnexpectedEOF
}

func (p *parser) container(object bool, depth int) (Node, error) {
	if depth > MaxDepth {
		return Node{}, ErrTooDeep
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Node{}, err
	}
	start, mark := p.decoder.InputOffset()-1, len(p.open)
	for kind := p.decoder.PeekKind(); kind != '}' && kind != ']'; kind = p.decoder.PeekKind() {
		var key Node
		var err error
		if object {
			if key, err = p.value(depth + 1); err != nil {
				return Node{}, err
			}
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return Node{}, err
		}
		if p.values++; p.values > MaxValues {
			return Node{}, ErrTooMany
		}
		child.Key = key.Text
		p.open = append(p.open, child)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Node{}, err
	}
	node := Node{Kind: Array, Text: p.text[start:p.decoder.InputOffset()], Children: p.keep(p.open[mark:])}
	if object {
		node.Kind = Object
	}
	p.open = p.open[:mark]
	return node, nil
}

// keep moves finished children to a slab that several containers share.
func (p *parser) keep(children []Node) []Node {
	if len(children) > cap(p.slab)-len(p.slab) {
		p.slab = make([]Node, 0, max(len(children), min(len(p.text)/16, 512)))
	}
	start := len(p.slab)
	p.slab = append(p.slab, children...)
	return p.slab[start:len(p.slab):len(p.slab)]
}
