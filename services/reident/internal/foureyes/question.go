package foureyes

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

const maxName = 256

var invalid = outcome.InvalidArgument.Because

// Where names a scope: by its id, its case, or its principal and UTC day.
type Where struct {
	Scope     string `json:"scopeId,omitempty"`
	Case      string `json:"caseId,omitempty"`
	Principal string `json:"principal,omitempty"`
	Day       string `json:"day,omitempty"`
	// Tenant is the requester's own, unless given.
	Tenant string `json:"tenant,omitempty"`
}

// Question is what a requester wants, and why.
type Question struct {
	Where
	Pseudonym  string `json:"pseudonym,omitempty"`
	EntityType string `json:"entityType,omitempty"`
	SubjectID  string `json:"subjectId,omitempty"`
	Keyspace   string `json:"keyspace,omitempty"`
	Purpose    string `json:"purpose"`
}

func (q Question) request(kind store.Kind, realm scope.Realm, caller *privacyv1.Caller) (store.Request, error) {
	r := store.Request{Kind: kind, Purpose: q.Purpose, Case: q.Case, Principal: q.Principal, Day: q.Day, Tenant: q.Tenant, EntityType: q.EntityType}
	sought := store.Subject{EntityType: q.EntityType, ID: q.SubjectID, Keyspace: q.Keyspace}
	for _, name := range []string{q.Case, q.Principal, q.Tenant, q.EntityType, q.Keyspace} {
		if len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return r, invalid("A case, principal, tenant, entity type or keyspace is one line of 256 bytes at most.")
		}
	}
	tags := tag.Find(q.Pseudonym)
	switch {
	case q.Purpose == "":
		return r, invalid("State a purpose.")
	case kind == store.Exposure && (q.Where != Where{} || q.Pseudonym != ""):
		return r, invalid("This request is about every scope, and takes no scope or pseudonym.")
	case kind == store.Exposure && (q.EntityType == "" || q.SubjectID == "" || len(q.SubjectID) > catalog.MaxID || !utf8.ValidString(q.SubjectID)):
		return r, invalid("Give an entity type, and a subject id of 512 bytes at most.")
	case kind == store.Exposure:
		r.Sought = sought
		return r, nil
	case sought != store.Subject{}:
		return r, invalid("This request takes no entity type, subject id or keyspace.")
	case kind == store.Purge && q.Pseudonym != "":
		return r, invalid("A purge is of a whole scope, and takes no pseudonym.")
	case kind == store.Reidentification && len(tags) != 1:
		return r, invalid("Give exactly one pseudonym, such as SUBJ-7QF2K9XA3M.")
	case kind == store.Reidentification:
		r.Tag = tags[0]
	}
	realm.Tenant = cmp.Or(q.Tenant, caller.GetTenant())
	id, err := q.id(realm)
	r.Scope = id.String()
	return r, err
}

func (w Where) id(realm scope.Realm) (scope.ID, error) {
	switch w {
	case Where{Tenant: w.Tenant}:
	case Where{Case: w.Case, Tenant: w.Tenant}:
		return realm.OfCase(w.Case), nil
	case Where{Scope: w.Scope}:
		id, err := scope.Parse(w.Scope)
		if err != nil {
			return id, invalid("A scope id is 64 hexadecimal digits.")
		}
		return id, nil
	case Where{Principal: w.Principal, Day: w.Day, Tenant: w.Tenant}:
		day, err := time.Parse(time.DateOnly, w.Day)
		if err != nil || w.Principal == "" {
			return scope.ID{}, invalid("A principal's scope needs the principal and the UTC day, such as 2026-01-31.")
		}
		return realm.OfPrincipal(w.Principal, day), nil
	}
	return scope.ID{}, invalid("Name the scope in exactly one way: by case, by principal and day, or by scope id alone.")
}
