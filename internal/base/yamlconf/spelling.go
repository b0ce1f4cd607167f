package yamlconf

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/base/yamlnode"
)

// Doubt is what else an unquoted scalar could mean than the text that it is
// read as. It matters where that text is compared with a source's value.
type Doubt uint8

// The doubts, from the mildest.
const (
	NoDoubt Doubt = iota
	// LeadingZero is text to most who write it, and an octal number to YAML 1.1.
	LeadingZero
	// YesNo is text to YAML 1.2, and a boolean to YAML 1.1.
	YesNo
	// OtherNumber is a number, in a spelling that it does not have in a record.
	OtherNumber
	// OtherBoolean is true or false with a capital.
	OtherBoolean
	Null
)

var (
	leadingZero = regexp.MustCompile(`^-?0\d+$`)
	// plainNumber has no fraction of zeros alone, which is dropped from a record's number.
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d*[1-9]\d*)?$`)
)

// isBare reports whether a scalar has neither quotes nor a tag to say what it is.
func isBare(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

// doubtOf returns the gravest doubt about a scalar, or about those of a list.
func doubtOf(n *yaml.Node) (doubt Doubt) {
	if n = yamlnode.Resolve(n); n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			if item = yamlnode.Resolve(item); item.Kind == yaml.ScalarNode {
				doubt = max(doubt, doubtOf(item))
			}
		}
	}
	switch tag, lower := n.ShortTag(), strings.ToLower(n.Value); {
	case !isBare(n):
	case tag == "!!null":
		return Null
	case lower != n.Value && (lower == "true" || lower == "false"):
		return OtherBoolean
	case slices.Contains([]string{"yes", "no", "on", "off"}, lower):
		return YesNo
	case leadingZero.MatchString(n.Value):
		return LeadingZero
	case (tag == "!!int" || tag == "!!float") && !plainNumber.MatchString(n.Value):
		return OtherNumber
	}
	return doubt
}

var curlyQuoted = regexp.MustCompile(`^[“”„‘’].*[“”‘’]$`)

// pasted objects to a name or an item that a word processor or a web page has
// changed. It would look right, and match nothing.
func (d *decoder) pasted(n *yaml.Node) {
	switch n = yamlnode.Resolve(n); {
	case !isBare(n):
	case curlyQuoted.MatchString(n.Value):
		d.fault(n, "curly quotes are not quotes to YAML, and would be part of the text; use straight ones")
	case strings.ContainsAny(n.Value, "\u00a0\u200b\u2060\ufeff"):
		d.fault(n, "this holds a no-break space or an invisible character; type it again, or quote it if that is meant")
	}
}

// unbracketed objects to several items where one may stand without brackets.
func (d *decoder) unbracketed(n *yaml.Node, name string) {
	if d.pasted(n); isBare(n) && strings.Contains(n.Value, ", ") {
		d.fault(n, "%s has a comma and no brackets, so it would be one item; write a list as [a, b], or quote it", quoteKey(name))
	}
}
