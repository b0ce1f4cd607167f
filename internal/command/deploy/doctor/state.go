package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

// sharedState asks audit and the bus as privacy does, so it works while privacy is stopped.
func (r *report) sharedState(ctx context.Context, privacy *config) {
	if privacy == nil {
		return
	}
	// A certificate that cannot be loaded and a bus that cannot be joined have findings of their own.
	id, err := identity.Load(identity.Privacy, privacy.Identity)
	if err != nil {
		return
	}
	conn, err := privacy.Connect(id, slog.New(slog.DiscardHandler))
	if err != nil {
		return
	}
	defer conn.Close()
	if conn.Connected(ctx) {
		r.add("privacy: shared state", checkState(ctx, conn))
	}
}

func checkState(ctx context.Context, conn *bus.Conn) error {
	logged, vouchErr := conn.Vouch(ctx, bus.VouchRequest{})
	generation, err := integrity.Survey(ctx, conn, logged)
	switch {
	case generation.Lost != "":
		return integrity.Fault{Reason: generation.Lost}
	case generation.Damage() != nil:
		return generation.Damage()
	case errors.Is(err, integrity.ErrPartlySurveyed):
		return soft{err}
	case err != nil:
		return fmt.Errorf("it cannot be read; the bus may have no quorum: %w", err)
	case vouchErr != nil:
		return soft{fmt.Errorf("it was not compared with the audit log, and privacy cannot start until it is: %w", vouchErr)}
	}
	return nil
}
