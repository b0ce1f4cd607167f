// Package openapi learns the shape of a source's records, and how to ask for
// them, from an OpenAPI 3 description. It walks the document itself, and only
// the part that one operation uses: a fault elsewhere, which a validating
// library would stop at, does not matter to a draft. It never fetches anything.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
)

// Description is one OpenAPI document.
type Description struct {
	root    *node
	targets map[string]*node
}

// Parse reads a description in UTF-8 JSON or YAML.
func Parse(text []byte) (*Description, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	switch version := root.get("openapi").text(); {
	case version == "" && root.get("swagger") != nil:
		return nil, errors.New("it is Swagger 2; convert it to OpenAPI 3 with a tool such as swagger2openapi, or draft from a saved reply with --sample")
	case !strings.HasPrefix(version, "3"):
		return nil, errors.New(`it is not an OpenAPI 3 description, which starts with a line such as "openapi: 3.1.0"; for a saved reply use --sample`)
	}
	return &Description{root, map[string]*node{}}, nil
}

// Paths lists the paths that can be read with GET.
func (d *Description) Paths() (paths []string) {
	for path, item := range d.root.get("paths").members() {
		if item, err := d.follow(item); strings.HasPrefix(path, "/") && (err != nil || item.get("get") != nil) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Operation is the GET of one path.
type Operation struct {
	Path string
	// Server is the first absolute base URL, if there is one.
	Server     string
	Parameters []Parameter
	Auth       Auth

	description *Description
	get         *node
}

// Parameter is something that an operation takes in its query or a header.
type Parameter struct {
	Name, In string
	Required bool
	// Fixed is the default, or the only value that is allowed.
	Fixed string
	// TakesList is set if it takes several values with commas between them.
	TakesList bool
	minimum   string
}

// Lowest returns the parameter's default or else its minimum, or "".
func (p Parameter) Lowest() string { return cmp.Or(p.Fixed, p.minimum) }

// Auth is how an operation wants a caller to prove itself.
type Auth struct {
	Bearer, Basic bool
	// Headers carry API keys.
	Headers []string
	// Other is set for a scheme that a catalogue has no key for.
	Other bool
}

// Operation finds a path, however its parameters are named and whether or not it ends in a slash.
func (d *Description) Operation(path string) (*Operation, error) {
	holes := regexp.MustCompile(`\{[^}]*\}`)
	loosely := func(p string) string { return strings.Trim(holes.ReplaceAllString(p, "{}"), "/") }
	paths := d.Paths()
	i := slices.Index(paths, path)
	if i < 0 && d.root.get("paths", path) != nil {
		return nil, fmt.Errorf("that path has no GET operation%s", nearest(path, paths))
	} else if i < 0 {
		i = slices.IndexFunc(paths, func(p string) bool { return loosely(p) == loosely(path) })
	}
	if i < 0 {
		return nil, fmt.Errorf("it has no such path%s", nearest(path, paths))
	}
	item, err := d.follow(d.root.get("paths", paths[i]))
	if err != nil {
		return nil, err
	}
	op := &Operation{Path: paths[i], description: d}
	if op.get, err = d.follow(item.get("get")); err != nil {
		return nil, err
	}
	op.Server = cmp.Or(server(op.get), server(item), server(d.root))
	op.Auth = d.auth(cmp.Or(op.get.get("security"), d.root.get("security")))
	for _, declared := range slices.Concat(op.get.get("parameters").items(), item.get("parameters").items()) {
		p := d.parameter(declared)
		if p.Name != "" && !slices.ContainsFunc(op.Parameters, func(q Parameter) bool { return q.Name == p.Name && q.In == p.In }) {
			op.Parameters = append(op.Parameters, p)
		}
	}
	return op, nil
}

// Serving finds the operation that a request for a path goes to. As in OpenAPI, a path without parameters wins.
func (d *Description) Serving(requested string) (*Operation, error) {
	if op, err := d.Operation(requested); err == nil {
		return op, nil
	}
	fits := func(declared, segment string) bool {
		return strings.HasPrefix(declared, "{") || url.PathEscape(declared) == segment
	}
	for _, path := range d.Paths() {
		if slices.EqualFunc(strings.Split(path, "/"), strings.Split(requested, "/"), fits) {
			return d.Operation(path)
		}
	}
	return nil, errors.New("it has no such path")
}

func nearest(path string, paths []string) string {
	if len(paths) == 0 {
		return ", and no path that can be read with GET"
	}
	message := "; --list prints the paths that can be read with GET, and the nearest are:"
	for n := 0; n < 3 && len(paths) > 0; n++ {
		near := yamlconf.Nearest(path, paths)
		message += "\n  " + ruletext.Printable(near)
		paths = slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return p == near })
	}
	return message
}

func server(of *node) string {
	for _, s := range of.get("servers").items() {
		address := s.get("url").text()
		for name, variable := range s.get("variables").members() {
			address = strings.ReplaceAll(address, "{"+name+"}", variable.get("default").text())
		}
		if strings.HasPrefix(address, "http") && !strings.Contains(address, "{") {
			return strings.TrimRight(address, "/")
		}
	}
	return ""
}

// parameter has no name if it cannot be resolved.
func (d *Description) parameter(declared *node) Parameter {
	declared, _ = d.follow(declared)
	schema, _ := d.follow(declared.get("schema"))
	p := Parameter{
		Name: declared.get("name").text(), In: declared.get("in").text(), Required: declared.get("required").isTrue(),
		Fixed:   cmp.Or(schema.get("default").text(), schema.get("const").text()),
		minimum: schema.get("minimum").text(),
	}
	_, isArray := formOf(schema)
	isForm := cmp.Or(declared.get("style").text(), "form") == "form"
	p.TakesList = isArray && isForm && strings.EqualFold(declared.get("explode").text(), "false")
	if allowed := schema.get("enum").items(); len(allowed) == 1 {
		p.Fixed = allowed[0].text()
	}
	return p
}

// auth takes the first of the alternatives that a catalogue can state.
func (d *Description) auth(alternatives *node) (auth Auth) {
	for _, alternative := range alternatives.items() {
		auth = Auth{}
		for name := range alternative.members() {
			scheme, _ := d.follow(d.root.get("components", "securitySchemes", name))
			switch kind, http := scheme.get("type").text(), strings.ToLower(scheme.get("scheme").text()); {
			case kind == "oauth2", kind == "openIdConnect", http == "bearer":
				auth.Bearer = true
			case http == "basic":
				auth.Basic = true
			case kind == "apiKey" && scheme.get("in").text() == "header":
				auth.Headers = append(auth.Headers, scheme.get("name").text())
			default:
				auth.Other = true
			}
		}
		if !auth.Other {
			break
		}
	}
	return auth
}

// reply returns the media type object of the operation's successful JSON reply.
func (op *Operation) reply() (*node, error) {
	type response struct {
		rank string
		*node
	}
	var successes []response
	for status, r := range op.get.get("responses").members() {
		// Sorted as text, 200 comes before 2XX, and that before DEFAULT.
		if status = strings.ToUpper(status); strings.HasPrefix(status, "2") || status == "DEFAULT" {
			successes = append(successes, response{status, r})
		}
	}
	slices.SortStableFunc(successes, func(a, b response) int { return cmp.Compare(a.rank, b.rank) })
	for i, success := range successes {
		if success.rank == "DEFAULT" && i > 0 { // beside a success it describes the errors
			break
		}
		r, err := op.description.follow(success.node)
		if err != nil {
			return nil, err
		} else if media := jsonMedia(r); media != nil {
			return media, nil
		}
	}
	return nil, errors.New("that path has no successful reply in JSON; if it does send JSON, draft from a saved reply with --sample")
}

func jsonMedia(response *node) *node {
	var exact, suffixed, wildcard *node
	for name, media := range response.get("content").members() {
		name, _, _ = strings.Cut(strings.ToLower(name), ";")
		switch name = strings.TrimSpace(name); {
		case name == "application/json":
			exact = cmp.Or(exact, media)
		case strings.Contains(name, "json") && !strings.Contains(name, "problem"):
			suffixed = cmp.Or(suffixed, media)
		case name == "*/*", name == "application/*":
			wildcard = cmp.Or(wildcard, media)
		}
	}
	if response.get("schema") != nil { // a half-converted description keeps it where Swagger 2 had it
		wildcard = cmp.Or(wildcard, response)
	}
	return cmp.Or(exact, suffixed, wildcard)
}
