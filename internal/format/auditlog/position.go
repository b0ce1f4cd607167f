package auditlog

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/base/identity"
)

// Position is how far the shared state on the bus has come. Within one generation each of its
// numbers only grows. So a state that is short of a position in the log has lost something.
type Position struct {
	// Generation is 1 for a deployment's first state, and grows with each recovery.
	Generation uint64 `json:"generation"`
	// Scopes, Ledger, Snapshots and Approvals are the last sequence numbers of their streams.
	Scopes    uint64 `json:"scopes,omitzero"`
	Ledger    uint64 `json:"ledger,omitzero"`
	Snapshots uint64 `json:"snapshots,omitzero"`
	Approvals uint64 `json:"approvals,omitzero"`
	// Pauses is the sequence number of the message that holds the pauses.
	Pauses uint64 `json:"pauses,omitzero"`
	// Documents counts the messages in the stream of scopes, where one is replaced but never removed.
	Documents uint64 `json:"documents,omitzero"`
}

// positionMember cannot occur within a JSON string, where a quote is escaped.
const positionMember = `,"position":`

// PositionIn returns the position that a record of privacy's carries, or else the zero
// one. It runs on every record of a log, so it decodes that member alone.
func PositionIn(link Link, line []byte) Position {
	if link.Service() != identity.Privacy {
		return Position{}
	}
	_, rest, found := bytes.Cut(line, []byte(positionMember))
	if !found {
		return Position{}
	}
	var position Position
	object := rest[:bytes.IndexByte(rest, '}')+1]
	if err := json.Unmarshal(object, &position); err != nil {
		return Position{}
	}
	return position
}

// Furthest returns the least position that has reached both p and other.
func (p Position) Furthest(other Position) Position {
	if p.Generation > other.Generation {
		return p
	}
	if p.Generation < other.Generation {
		return other
	}
	return Position{
		Generation: p.Generation,
		Scopes:     max(p.Scopes, other.Scopes),
		Ledger:     max(p.Ledger, other.Ledger),
		Snapshots:  max(p.Snapshots, other.Snapshots),
		Approvals:  max(p.Approvals, other.Approvals),
		Pauses:     max(p.Pauses, other.Pauses),
		Documents:  max(p.Documents, other.Documents),
	}
}

// Reaches reports whether p is at other or past it.
func (p Position) Reaches(other Position) bool { return p.Furthest(other) == p }
