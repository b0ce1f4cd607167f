package foureyes

import (
	"errors"
	"net/url"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

const idPlaceholder = "{id}"

// OpenURL is the address of a subject in its system of record, with {id} in place of the id.
type OpenURL string

// UnmarshalText takes {id} only after the host, so that no id can choose where a link leads.
func (u *OpenURL) UnmarshalText(text []byte) error {
	*u = OpenURL(text)
	parsed, err := url.Parse(string(text)) // which refuses a brace in a host
	if err == nil {
		isWeb := parsed.Scheme == "https" || parsed.Scheme == "http"
		if isWeb && parsed.Host != "" && parsed.User == nil && strings.Contains(string(text), idPlaceholder) {
			return nil
		}
	}
	return errors.New("must be an http or https URL with {id} after its host, and no user or password")
}

// OpenURLs has an OpenURL under each entity type that has one.
type OpenURLs map[string]OpenURL

// of returns each subject's address under its pseudonym.
func (templates OpenURLs) of(subjects map[tag.Tag]store.Subject) map[string]string {
	addresses := map[string]string{}
	for t, subject := range subjects {
		template, configured := templates[subject.EntityType]
		// An id in a source's own keyspace could be someone else's in the system of record.
		isCanonical := subject.Keyspace == ""
		// A browser reads these as steps in a path, however they are escaped.
		isDotSegment := subject.ID == "." || subject.ID == ".."
		if !configured || !isCanonical || isDotSegment {
			continue
		}
		// This is safe in a path, a query and a fragment alike.
		escaped := strings.ReplaceAll(url.QueryEscape(subject.ID), "+", "%20")
		addresses[t.Subject()] = strings.ReplaceAll(string(template), idPlaceholder, escaped)
	}
	return addresses
}
