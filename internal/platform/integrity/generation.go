// Package integrity tells shared state that is missing from state that was never written.
//
// NATS answers "not found" for a message that is lost or damaged, and uses the sequence
// numbers of a lost tail again. So the state has a generation and a position, which the
// audit log also holds, and every read and write is compared with them.
package integrity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// GenerationSubject is in the stream of scopes. It is no scope's id, so earlier releases ignore it.
const GenerationSubject = bus.ScopePrefix + "generation"

// version is that of the generation document.
const version = 1

// Generation is the document that says which state the bus holds.
type Generation struct {
	// Baseline is where the generation began, and has its number. What was lost before is forgiven.
	Baseline auditlog.Position `json:"baseline"`
	// Snapshots is what the stream of snapshots lacked when the generation began.
	Snapshots SnapshotBaseline `json:"snapshots"`
	// Lost, if set, is why every call is refused until there is a later generation.
	Lost string `json:"lost,omitempty"`
	// Damaged has the ids of the scopes whose calls are refused until then.
	Damaged []string `json:"damaged,omitempty"`
}

// SnapshotBaseline describes a stream from which nothing is removed, except from its front by age.
type SnapshotBaseline struct {
	// Gaps counts the messages that were missing between the first and the last.
	Gaps int `json:"gaps,omitzero"`
	// First is the sequence number of the oldest message, or of the next if there was none.
	First uint64 `json:"first"`
	// FirstKeptUntil is a time before which that message cannot expire.
	FirstKeptUntil time.Time `json:"firstKeptUntil"`
}

// Number is 1 for a deployment's first state, and grows with each recovery.
func (g Generation) Number() uint64 { return g.Baseline.Generation }

// Damage returns an error that names the damaged scopes, or nil if there are none.
func (g Generation) Damage() error {
	if len(g.Damaged) == 0 {
		return nil
	}
	return fmt.Errorf("the state of these scopes is damaged, so their calls are refused; run `dataprism recover`: %s", strings.Join(g.Damaged, ", "))
}

// maxDamaged is how many scopes may be damaged before the whole state counts as lost.
const maxDamaged = 256

// withFaultsOf returns g with the faults that other knows of the same generation.
func (g Generation) withFaultsOf(other Generation) Generation {
	if g.Number() != other.Number() {
		return g
	}
	damaged := slices.Concat(g.Damaged, other.Damaged)
	slices.Sort(damaged)
	g.Damaged = slices.Compact(damaged)
	if g.Lost == "" {
		g.Lost = other.Lost
	}
	if g.Lost == "" && len(g.Damaged) > maxDamaged {
		g.Lost = fmt.Sprintf("more than %d scopes are damaged", maxDamaged)
	}
	return g
}

// hasFaultsOf reports whether g has nothing to learn from other.
func (g Generation) hasFaultsOf(other Generation) bool {
	if g.Number() != other.Number() {
		return g.Number() > other.Number()
	}
	merged := g.withFaultsOf(other)
	return merged.Lost == g.Lost && len(merged.Damaged) == len(g.Damaged)
}

type generationDocument struct {
	Version int        `json:"v"`
	Value   Generation `json:"value"`
}

// ErrUnreadableGeneration means that the bus has a generation document, which cannot be read.
var ErrUnreadableGeneration = errors.New("the generation document is damaged, or of a later version")

// ReadGeneration returns the document and its revision, which is 0 if there is none.
func ReadGeneration(ctx context.Context, conn *bus.Conn) (Generation, uint64, error) {
	found, err := lookUp(ctx, conn, bus.ScopeStream, GenerationSubject)
	if err != nil {
		return Generation{}, 0, err
	}
	if found.unreadable {
		return Generation{}, 0, ErrUnreadableGeneration
	}
	if found.message.Seq == 0 {
		return Generation{}, 0, nil
	}
	var document generationDocument
	err = json.Unmarshal(found.message.Data, &document)
	if err != nil || document.Version != version || document.Value.Number() == 0 {
		return Generation{}, 0, ErrUnreadableGeneration
	}
	return document.Value, found.message.Seq, nil
}

// WriteGeneration replaces the document at a revision, or returns bus.ErrConflict.
func WriteGeneration(ctx context.Context, conn *bus.Conn, g Generation, revision uint64) error {
	data, err := json.Marshal(generationDocument{Version: version, Value: g})
	if err != nil {
		return err
	}
	_, err = conn.Replace(ctx, GenerationSubject, data, revision)
	return err
}

// OverwriteGeneration replaces the document whatever it is. That is the only way to replace a damaged one.
func OverwriteGeneration(ctx context.Context, conn *bus.Conn, g Generation) error {
	data, err := json.Marshal(generationDocument{Version: version, Value: g})
	if err != nil {
		return err
	}
	_, err = conn.Append(ctx, GenerationSubject, data)
	return err
}

// NewGeneration returns a generation whose baseline is what the bus holds now. It writes nothing.
func NewGeneration(ctx context.Context, conn *bus.Conn, number uint64) (Generation, error) {
	g := Generation{Baseline: auditlog.Position{Generation: number}}
	for _, stream := range streams {
		state, err := conn.Census(ctx, stream, "")
		if err != nil {
			return Generation{}, err
		}
		g.Baseline = g.Baseline.Furthest(positionOf(number, stream, state))
		if stream == bus.PageStream {
			g.Snapshots = snapshotBaseline(state, time.Now())
		}
	}
	pauses, err := lookUp(ctx, conn, bus.ScopeStream, bus.PauseSubject)
	if err != nil {
		return Generation{}, err
	}
	g.Baseline.Pauses = pauses.message.Seq
	return g, nil
}

// ageMargin is how far the bus's clock may be from this process's, when a message's age is judged.
const ageMargin = 24 * time.Hour

func snapshotBaseline(state jetstream.StreamState, now time.Time) SnapshotBaseline {
	first := state.FirstSeq
	written := state.FirstTime
	if state.Msgs == 0 {
		first = state.LastSeq + 1
		written = now
	}
	return SnapshotBaseline{Gaps: state.NumDeleted, First: first, FirstKeptUntil: written.Add(bus.PageAge - ageMargin).UTC()}
}
