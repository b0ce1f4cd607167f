// Package engine turns the raw records of one call into the only bytes that a
// model may read. It touches no clock, disk or store.
package engine

import (
	"context"
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/slab"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

// Redacted replaces a value that is withheld.
const Redacted = "[REDACTED]"

// Engine protects calls against one catalogue. It is safe for concurrent use.
type Engine struct {
	Catalog  *catalog.Catalog
	Detector *detect.Detector
	// Plugins, if set, returns more spans to redact in each text, or false.
	Plugins func(ctx context.Context, texts []string) ([][]detect.Span, bool)
}

// Call is what admission decided.
type Call struct {
	ID   string
	Tool tool.Name
	// Requested has only its type set in a search.
	Requested pseudonym.Subject
	// Sources are those that the answer reports on.
	Sources []string
	Scope   *pseudonym.Scope
	Role    *policy.Role
	Limits  policy.Limits
	// Cursor, if it names a source, asks for a later page of that source alone.
	Cursor pseudonym.Cursor
	// Question is what the call's cursors are bound to.
	Question string
	// Queries are those of a search, and Hits is the most that it shows of each.
	Queries []*grantv1.Query
	Hits    int
	// PausedSources are refused, whatever they sent.
	PausedSources []string
	// Guidance is the note of the person who approved the call.
	Guidance string
	// Preview scrubs text without its identity sources, which a saved reply lacks.
	Preview bool
}

// Label returns what the caller knows a source as: its name, or an alias.
func (c *Call) Label(source string) string {
	if c.Role.ShowSourceNames {
		return source
	}
	return c.Scope.Alias(source)
}

// Reply is the result of one fetch.
type Reply struct {
	Source  string
	Outcome source.Outcome
	// Records is a JSON array of objects.
	Records   []byte
	Truncated bool
	// ResolvedKeys are the source's own keys for the subject that it was asked about.
	ResolvedKeys []string
	// Resolved maps the source's own keys to the subjects that a search named.
	Resolved map[catalog.Reference]pseudonym.Subject
	// Identity marks a reply that is never shown, and says whom it is about.
	Identity *pseudonym.Subject
}

// SubjectOf returns the subject that a message names.
func SubjectOf(who *privacyv1.Identity) pseudonym.Subject {
	return pseudonym.Subject{Type: catalog.EntityType(who.GetEntityType()), Keyspace: who.GetKeyspace(), ID: who.GetId()}
}

// Result is an answer or a refusal, with what has to be recorded before either leaves.
type Result struct {
	Answer  []byte
	Refusal refusal.Code
	Sources []auditlog.SourceRecord
	// Released holds every subject whose tag is in the answer.
	Released []pseudonym.Tagged
	// Owners are whom the records are about, where that is not who was asked for.
	Owners []pseudonym.Tagged
}

// run is the state of one call.
type run struct {
	*Engine
	*Call
	profile  *policy.Profile
	handles  *pseudonym.Handles
	checker  *leakcheck.Checker
	subjects map[pseudonym.Subject]*subject
	phones   map[writtenPhone]string
	// byTag holds the subjects of the findings.
	byTag map[tag.Tag]*subject
	// requested is nil in a search.
	requested *subject
	// replies holds all that was fetched; shown holds those of Call.Sources.
	replies, shown []*reply
	// names are the split names in the replies.
	names []splitName

	subjectSlab slab.Slab[subject]
	fieldSlab   slab.Slab[field]
	valueSlab   slab.Slab[value]
	nodeSlab    slab.Slab[jsontree.Node]
}

var (
	subjectPool slab.Pool[subject]
	fieldPool   slab.Pool[field]
	valuePool   slab.Pool[value]
	nodePool    slab.Pool[jsontree.Node]
)

// end gives the run's memory to other calls. A Result holds only strings and its own slices.
func (r *run) end() {
	r.subjectSlab.Release()
	r.fieldSlab.Release()
	r.valueSlab.Release()
	r.nodeSlab.Release()
}

// subject is a real identity with its stand-in.
type subject struct {
	pseudonym.Subject
	persona   pseudonym.Persona
	pseudonym string
	// alone is the list of this subject only.
	alone [1]*subject
	placing
}

func (s *subject) tagged() pseudonym.Tagged {
	return pseudonym.Tagged{Subject: s.Subject, Tag: s.persona.Tag}
}

// Protect classifies, transforms, compares and checks the replies of a call.
func (e *Engine) Protect(ctx context.Context, call *Call, replies []Reply) Result {
	r := e.start(call, replies)
	defer r.end()
	r.read(replies)
	r.names = r.splitNames()
	r.scrubTexts(ctx)
	r.checkSources()

	result, err := r.answer()
	if err != nil {
		result = Result{Refusal: refusal.Of(err)}
	}
	result.Sources = r.report(err == nil)
	return result
}

func (e *Engine) start(call *Call, replies []Reply) *run {
	// A guess at the records, so that the maps seldom have to grow.
	records := 0
	for i := range replies {
		records += len(replies[i].Records) / 256
	}
	records = min(records, 4096)
	r := &run{
		Engine: e, Call: call, profile: call.Role.Profile, checker: leakcheck.New(48 + 3*records),
		subjects: make(map[pseudonym.Subject]*subject, records), phones: map[writtenPhone]string{}, byTag: map[tag.Tag]*subject{},
		subjectSlab: subjectPool.Slab(), fieldSlab: fieldPool.Slab(), valueSlab: valuePool.Slab(), nodeSlab: nodePool.Slab(),
	}
	if !call.isSearch() {
		r.requested = r.subject(call.Requested)
	}
	return r
}

func (r *run) subject(s pseudonym.Subject) *subject {
	known := r.subjects[s]
	if known == nil {
		known = &r.subjectSlab.Take(1)[0]
		known.Subject, known.persona, known.alone[0] = s, r.Scope.Persona(s), known
		known.pseudonym, r.subjects[s] = known.persona.Tag.Subject(), known
		r.checker.SeekID(s.ID)
	}
	return known
}

// read classifies every reply. A source that the orchestrator left out has
// failed, and one that the grant does not name is ignored.
func (r *run) read(replies []Reply) {
	budget := r.Limits.MaxRecords
	bySource := make(map[string]*Reply, len(replies))
	for i := range replies {
		if replies[i].Identity == nil {
			bySource[replies[i].Source] = &replies[i]
		}
	}
	for _, name := range r.Sources {
		in := bySource[name]
		if in == nil {
			in = &Reply{Source: name, Outcome: source.OutcomeOf(source.Internal)}
		}
		r.shown = append(r.shown, r.classify(in, r.Requested.Type, r.requested, &budget))
	}
	r.replies = slices.Clone(r.shown)
	for i := range replies {
		if in := &replies[i]; in.Identity != nil {
			r.replies = append(r.replies, r.classify(in, in.Identity.Type, r.subject(*in.Identity), &budget))
		}
	}
}
