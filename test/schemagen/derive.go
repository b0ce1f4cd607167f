package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

type node = jsonschema.Schema

// draft7 is the version that every YAML editor reads.
const draft7 = "http://json-schema.org/draft-07/schema#"

type deriver struct {
	notes notes
	gaps  []error
	// open lists the records being derived, and shared has those that hold themselves.
	open   []reflect.Type
	shared map[string]*node
}

func (d *deriver) gap(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if !slices.ContainsFunc(d.gaps, func(known error) bool { return known.Error() == err.Error() }) {
		d.gaps = append(d.gaps, err)
	}
}

func (d *deriver) document(title string, t reflect.Type) *node {
	d.shared = map[string]*node{}
	s := d.derive(t, title)
	if s.Schema, s.Title = draft7, "Data Prism "+title; len(d.shared) > 0 {
		s.Definitions = d.shared
	}
	return s
}

// nameOf names a type as keys.txt does. One without a name goes by the key that it stands under.
func nameOf(t reflect.Type, under string) string {
	if t.Name() == "" {
		return under
	}
	return strings.TrimPrefix(t.PkgPath(), "github.com/dataprism-go/dataprism/") + "." + t.Name()
}

func (d *deriver) derive(t reflect.Type, under string) *node {
	shape := yamlconf.ShapeOf(t)
	if s := special(nameOf(shape.Type, "")); s != nil {
		return s
	}
	switch shape.Form {
	case yamlconf.Record:
		return d.record(shape, under)
	case yamlconf.Mapping:
		return &node{Type: "object", AdditionalProperties: d.item(shape.Of[0], under)}
	case yamlconf.Sequence:
		return &node{Type: "array", Items: d.item(shape.Of[0], under)}
	case yamlconf.Choice:
		s := &node{}
		for _, choice := range shape.Of {
			s.AnyOf = append(s.AnyOf, d.item(choice, under))
		}
		return s
	case yamlconf.Parsed:
		d.gap("say what %s accepts, in special() of test/schemagen/special.go", nameOf(shape.Type, under))
	case yamlconf.Scalar:
	}
	switch shape.Type.Kind() {
	case reflect.Bool:
		return &node{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &node{Type: "integer", Minimum: new(0.0)}
	}
	// The loader takes a number as the text that it is written with.
	return &node{Types: []string{"string", "number"}}
}

// item also takes true and false as text, as a source's value or a header may be either.
func (d *deriver) item(t reflect.Type, under string) *node {
	s := d.derive(t, under)
	if t.Kind() == reflect.String && slices.Contains(s.Types, "number") {
		s.Types = append(s.Types, "boolean")
	}
	return s
}

func (d *deriver) record(shape yamlconf.Shape, under string) *node {
	name := shape.Type.Name()
	// Draft 7 ignores what stands beside a reference, such as a description.
	reference := &node{AllOf: []*node{{Ref: "#/definitions/" + name}}}
	if slices.Contains(d.open, shape.Type) {
		d.shared[name] = nil
		return reference
	}
	d.open = append(d.open, shape.Type)
	defer func() { d.open = d.open[:len(d.open)-1] }()

	s := &node{Type: "object", Properties: map[string]*node{}, AdditionalProperties: &node{Not: &node{}}}
	for _, key := range shape.Keys {
		id := nameOf(key.Owner, under) + " " + key.Name
		property := d.derive(key.Type, id)
		if n := d.notes[id]; n == nil || n.description == "" {
			d.gap("describe %s under [%s] in test/schemagen/keys.txt", key.Name, nameOf(key.Owner, under))
		} else if n.used, property.Description = true, n.description; n.required {
			s.Required = append(s.Required, key.Name)
		}
		narrowKey(id, property)
		s.Properties[key.Name], s.PropertyOrder = property, append(s.PropertyOrder, key.Name)
	}
	narrowRecord(nameOf(shape.Type, under), s)
	if _, recursive := d.shared[name]; recursive {
		d.shared[name] = s
		return reference
	}
	return s
}
