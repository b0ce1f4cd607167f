package idform

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Reference is a FHIR literal reference: [base/]Type/id[/_history/version].
type Reference struct {
	// Base is empty in a relative reference.
	Base string
	// Resource is empty where only an id and its version are left, as after a rule's prefix.
	Resource string
	ID       string
}

// referencePattern allows more in an id than FHIR does, as real servers do.
var referencePattern = regexp.MustCompile(`^(?:(?:((?i:https?)://[^?#\s]+)?/)?([A-Z][A-Za-z]*)/)?([^_/?#\s][^/?#\s]*)(?:/_history/[^/?#\s]+)?$`)

// ParseReference reads a literal reference. A contained or a conditional one has no id, and is none.
func ParseReference(text string) (Reference, bool) {
	if !strings.Contains(text, "/") {
		return Reference{}, false
	}
	parts := referencePattern.FindStringSubmatch(text)
	if parts == nil {
		return Reference{}, false
	}
	return Reference{Base: parts[1], Resource: parts[2], ID: parts[3]}, true
}

// ParseBaseURL returns a server's base URL in the spelling in which it is compared: with the
// scheme and the host in lower case, and without a default port or a final slash.
func ParseBaseURL(text string) (string, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#{}") {
		return "", false
	}
	defaultPort, isWeb := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if !isWeb {
		return "", false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/"), true
}

// ownReference reads a reference to one of the form's ids. A reference to another type of
// resource, or to a server that the form does not list, may be about someone else.
func (f Form) ownReference(text string) (Reference, bool) {
	if f.Resource == "" {
		return Reference{}, false
	}
	reference, ok := ParseReference(text)
	if !ok {
		return Reference{}, false
	}
	if reference.Resource != "" && reference.Resource != f.Resource {
		return Reference{}, false
	}
	if reference.Base == "" {
		return reference, true
	}
	base, ok := ParseBaseURL(reference.Base)
	return reference, ok && slices.Contains(f.BaseURLs, base)
}

// Bare returns the id in one of the form's FHIR references, and any other text as it is.
func (f Form) Bare(text string) string {
	if reference, ok := f.ownReference(text); ok {
		return reference.ID
	}
	return text
}

// Relative returns one of the form's FHIR references as Type/id, and any other text as it is.
func (f Form) Relative(text string) string {
	if reference, ok := f.ownReference(text); ok && reference.Resource != "" {
		return reference.Resource + "/" + reference.ID
	}
	return text
}
