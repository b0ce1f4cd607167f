package server

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/inflight"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

const testCatalog = `
version: 1
source: a
connector: {rest: {base_url: 'https://x'}}
entities:
  THING: {get: '/{id}', search: {path: /, scan: true}, fields: {n: {safe: a count}, pad: {drop: padding}}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// countByN returns the receiver of an aggregate that has a group for each n.
func countByN(shared *resources, maxScanBytes int64) *receiver {
	cat := must(catalog.Parse(catalog.File{Path: "a", Data: []byte(testCatalog)}))
	pol := must(policy.Parse("policy", []byte("version: 1\npurposes: [p]\nroles: {r: {tools: [], sources: '*'}}")))
	call := &engine.Call{
		Tool: tool.AggregateEntityData, Requested: pseudonym.Subject{Type: "THING"}, Sources: []string{"a"}, Hits: 25,
		Role: pol.RoleFor("r"), Limits: pol.Limits, Scope: pseudonym.NewScope(keys.NewSymmetric(), scope.ID{}),
	}
	asker := query.Asker{Catalog: cat, Role: call.Role, Scope: call.Scope, Handles: must(call.Scope.Handles())}
	args := &privacyv1.Arguments{GroupBy: []string{"n"}, Measures: []string{"count"}}
	call.Asked = must(asker.Plan(call.Tool.Spec(), cat.Holders("THING"), args))
	plan := &grantv1.Plan{MaxCallBytes: 1 << 10, ScanLimits: &grantv1.ScanLimits{MaxBytes: maxScanBytes}}
	return newReceiver((&engine.Engine{Catalog: cat}).Begin(call), plan, shared)
}

// script is a stream of parts. It calls between before it gives each.
type script struct {
	parts   []*privacyv1.ProtectRequest
	between func()
}

func (s *script) Recv() (*privacyv1.ProtectRequest, error) {
	if s.between != nil {
		s.between()
	}
	if len(s.parts) == 0 {
		return nil, io.EOF
	}
	next := s.parts[0]
	s.parts = s.parts[1:]
	return next, nil
}

func replyPart(name string, stage privacyv1.Stage, records string) *privacyv1.ProtectRequest {
	reply := &privacyv1.SourceReply{Source: name, Status: string(source.Answered), Stage: stage, Records: []byte(records)}
	return &privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_Reply{Reply: reply}}
}

func morePart(records string) *privacyv1.ProtectRequest {
	return &privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_MoreRecords{MoreRecords: []byte(records)}}
}

// scanOf sends each record as a batch in two parts, and then the last reply.
func scanOf(count int, record func(int) string) *script {
	s := &script{}
	for i := range count {
		s.parts = append(s.parts, replyPart("a", privacyv1.Stage_STAGE_BATCH, "["), morePart(record(i)+"]"))
	}
	s.parts = append(s.parts, replyPart("a", privacyv1.Stage_STAGE_UNSPECIFIED, ""))
	return s
}

func padded(int) string { return `{"n":1,"pad":"` + strings.Repeat("x", 256<<10) + `"}` }

func distinct(i int) string { return fmt.Sprintf(`{"n":%d}`, i) }

func TestAScanPassesTheCallsBytesAndHoldsNoTurnBetweenBatches(t *testing.T) {
	shared := newResources(8 << 20)
	r := countByN(shared, 8<<20)
	stream := scanOf(20, padded)
	stream.between = func() {
		if r.share.records.Size() > 0 {
			t.Fatal("the scan holds the engine's memory while it waits for its source")
		}
	}
	if err := r.receive(t.Context(), stream); err != nil {
		t.Fatal(err)
	}
	if result := r.intake.Finish(t.Context()); !strings.Contains(string(result.Answer), `[{"n":1,"count":20}]`) {
		t.Errorf("got %v and %s", result.Err(), result.Answer)
	}
}

func TestAStreamEndsAtItsLimits(t *testing.T) {
	shared := newResources(inflight.DefaultCapacity)
	r := countByN(shared, 1<<20)
	err := r.receive(t.Context(), scanOf(20, padded))
	if refusal.AdviceIn(err).Mistake != refusal.ScanTooLarge || r.intake.Scanned() == 0 {
		t.Errorf("a long scan gave %v after %d records", err, r.intake.Scanned())
	}

	unscanned := &script{parts: []*privacyv1.ProtectRequest{replyPart("b", privacyv1.Stage_STAGE_BATCH, strings.Repeat(" ", 2*framing))}}
	if err := countByN(shared, 8<<20).receive(t.Context(), unscanned); !errors.Is(err, refusal.ResponseTooLarge) {
		t.Errorf("a source that is not scanned gave %v", err)
	}

	headless := &script{parts: []*privacyv1.ProtectRequest{morePart("[]")}}
	if err := countByN(shared, 8<<20).receive(t.Context(), headless); !errors.Is(err, refusal.Unavailable) {
		t.Errorf("records without a reply gave %v", err)
	}
}

func TestScansShareWhatTheyMayKeep(t *testing.T) {
	const groups = 2000 // about 1 MiB
	shared := newResources(2 * framing)
	first := countByN(shared, 8<<20)
	if err := first.receive(t.Context(), scanOf(groups, distinct)); err != nil {
		t.Fatal(err)
	}

	second := countByN(shared, 8<<20)
	if err := second.receive(t.Context(), scanOf(groups, distinct)); !errors.Is(err, refusal.Unavailable) {
		t.Errorf("beside the first, the second scan gave %v", err)
	}
	second.close()
	first.close()
	if err := countByN(shared, 8<<20).receive(t.Context(), scanOf(groups, distinct)); err != nil {
		t.Errorf("after the others, a scan gave %v", err)
	}
}
