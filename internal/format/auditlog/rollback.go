package auditlog

import (
	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// The sink's incidents about its checkpoints and witnesses.
const (
	// LogRolledBack is a log that no longer extends a checkpoint that it once signed, as after a restore.
	LogRolledBack Code = "LOG_ROLLED_BACK"
	// WitnessRefused is a witness that refuses the log, and does not show which checkpoint it holds.
	WitnessRefused Code = "WITNESS_REFUSED"
	// WitnessForgot is a witness that holds less than it has cosigned.
	WitnessForgot Code = "WITNESS_FORGOT"
)

// RollbackIn returns the rollback that a line records, if it is such a record. The witness and
// the verifier both decide by it, so no record satisfies the one and escapes the other.
func RollbackIn(line []byte) (checkpoint.Rollback, bool) {
	link, err := ParseLink(line)
	if err != nil || link.Service() != identity.Audit {
		return checkpoint.Rollback{}, false
	}
	var e Event
	if json.Unmarshal(line, &e) != nil || e.Kind != Incident || e.Code != LogRolledBack {
		return checkpoint.Rollback{}, false
	}
	return e.Rollback, true
}
