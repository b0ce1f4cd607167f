package foureyes

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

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

// request checks a question, and returns the request that it asks for. The scope
// is looked for in ownTenant unless the question names another.
func (q Question) request(kind store.Kind, realm scope.Realm, ownTenant string) (store.Request, error) {
	if err := q.check(kind); err != nil {
		return store.Request{}, err
	}
	r := store.Request{
		Kind:       kind,
		Purpose:    q.Purpose,
		Case:       q.Case,
		Principal:  q.Principal,
		Day:        q.Day,
		Tenant:     q.Tenant,
		EntityType: q.EntityType,
	}
	if kind == store.Exposure {
		r.Sought = q.sought()
		return r, nil
	}
	if kind == store.Reidentification {
		tags := tag.Find(q.Pseudonym)
		if len(tags) != 1 {
			return store.Request{}, invalid("Give exactly one pseudonym, such as SUBJ-7QF2K9XA3M.")
		}
		r.Tag = tags[0]
	}
	realm.Tenant = cmp.Or(q.Tenant, ownTenant)
	id, err := q.scopeID(realm)
	if err != nil {
		return store.Request{}, err
	}
	r.Scope = id.String()
	return r, nil
}

func (q Question) sought() store.Subject {
	return store.Subject{EntityType: q.EntityType, ID: q.SubjectID, Keyspace: q.Keyspace}
}

// check refuses a field that the kind of request does not use. To ignore it would
// let a person think that they had asked for less than they did.
func (q Question) check(kind store.Kind) error {
	names := []string{q.Case, q.Principal, q.Tenant, q.EntityType, q.Keyspace}
	if slices.ContainsFunc(names, isBadName) {
		return invalid("A case, principal, tenant, entity type or keyspace is one line of 256 bytes at most.")
	}
	if q.Purpose == "" {
		return invalid("State a purpose.")
	}
	if kind == store.Exposure {
		return q.checkExposure()
	}
	if q.sought() != (store.Subject{}) {
		return invalid("This request takes no entity type, subject id or keyspace.")
	}
	if kind == store.Purge && q.Pseudonym != "" {
		return invalid("A purge is of a whole scope, and takes no pseudonym.")
	}
	return nil
}

func (q Question) checkExposure() error {
	namesScope := q.Where != Where{}
	if namesScope || q.Pseudonym != "" {
		return invalid("This request is about every scope, and takes no scope or pseudonym.")
	}
	validID := q.SubjectID != "" && len(q.SubjectID) <= catalog.MaxID && utf8.ValidString(q.SubjectID)
	if q.EntityType == "" || !validID {
		return invalid("Give an entity type, and a subject id of 512 bytes at most.")
	}
	return nil
}

func isBadName(name string) bool {
	return len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl)
}

// scopeID returns the scope that w names. Two ways of naming it could disagree, so
// exactly one must be used.
func (w Where) scopeID(realm scope.Realm) (scope.ID, error) {
	byID := w.Scope != ""
	byCase := w.Case != ""
	byPrincipal := w.Principal != "" || w.Day != ""
	switch {
	case byCase && !byID && !byPrincipal:
		return realm.OfCase(w.Case), nil
	case byPrincipal && !byID && !byCase:
		day, err := time.Parse(time.DateOnly, w.Day)
		if err != nil || w.Principal == "" {
			return scope.ID{}, invalid("A principal's scope needs the principal and the UTC day, such as 2026-01-31.")
		}
		return realm.OfPrincipal(w.Principal, day), nil
	case byID && !byCase && !byPrincipal && w.Tenant == "": // an id already fixes the tenant
		id, err := scope.Parse(w.Scope)
		if err != nil {
			return scope.ID{}, invalid("A scope id is 64 hexadecimal digits.")
		}
		return id, nil
	default:
		return scope.ID{}, invalid("Name the scope in exactly one way: by case, by principal and day, or by scope id alone.")
	}
}
