package integrity

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// Examine makes a starting replica's check of the bus against the audit log's position, and
// writes nothing. It returns a Fault if the state is lost. The generation is the one on the
// bus, with the scopes that replicas have found damaged, and is empty if there is none.
func Examine(ctx context.Context, conn *bus.Conn, logged auditlog.Position) (Generation, error) {
	var stored Generation
	err := confirm(ctx, func() (err error) {
		stored, _, err = ReadGeneration(ctx, conn)
		if err := judgeGeneration(stored, err, logged.Generation); err != nil {
			return err
		}
		if stored.Lost != "" {
			return Fault{Reason: stored.Lost}
		}
		if stored.Number() == 0 {
			return nil // no replica has yet said what the bus should hold
		}
		expected := expectation{position: logged.Furthest(stored.Baseline), snapshots: stored.Snapshots}
		_, err = expected.inspect(ctx, conn)
		return err
	})
	return stored, err
}
