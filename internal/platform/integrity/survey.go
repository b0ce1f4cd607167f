package integrity

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

const (
	// maxSurveyed is the most subjects that NATS lists in one answer.
	maxSurveyed = 100_000
	// parallelReads is low, so that a survey leaves room for calls.
	parallelReads = 8
)

// ErrPartlySurveyed comes with a survey's result if a stream has more subjects than were read.
var ErrPartlySurveyed = errors.New("a stream has over 100,000 subjects, and only that many were read")

// Survey is Examine, and also reads the latest message of each subject. It returns the generation
// with the faults that it had and those that were found. It writes nothing.
func Survey(ctx context.Context, conn *bus.Conn, logged auditlog.Position) (Generation, error) {
	stored, err := Examine(ctx, conn, logged)
	if fault, isFault := errors.AsType[Fault](err); isFault {
		number := max(stored.Number(), logged.Generation, 1)
		return fault.in(number).withFaultsOf(stored), nil
	}
	if err != nil || stored.Number() == 0 {
		return stored, err
	}

	var partly error
	for _, stream := range streams {
		faults, err := unreadableIn(ctx, conn, stream)
		for _, fault := range faults {
			stored = stored.withFaultsOf(fault.in(stored.Number()))
		}
		if errors.Is(err, ErrPartlySurveyed) {
			partly = err
		} else if err != nil {
			return stored, err
		}
	}
	return stored, partly
}

// unreadableIn finds damage that NATS has not yet noticed, since it checks a message only when that is read.
func unreadableIn(ctx context.Context, conn *bus.Conn, stream string) ([]Fault, error) {
	state, err := conn.Census(ctx, stream, ">")
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var faults []Fault
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for subject := range state.Subjects {
		reads.Go(func() error {
			err := checkReadable(ctx, conn, stream, subject)
			fault, isFault := errors.AsType[Fault](err)
			if !isFault {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, fault)
			return nil
		})
	}
	if err := reads.Wait(); err != nil {
		return faults, err
	}
	if state.NumSubjects > maxSurveyed {
		return faults, ErrPartlySurveyed
	}
	return faults, nil
}

func checkReadable(ctx context.Context, conn *bus.Conn, stream, subject string) error {
	_, err := conn.Get(ctx, stream, bus.Selector{LastOn: subject})
	if !errors.Is(err, bus.ErrNotFound) {
		return err
	}
	return confirm(ctx, func() error {
		found, err := lookUp(ctx, conn, stream, subject)
		if err == nil && found.unreadable {
			return Unreadable(stream, subject)
		}
		return err
	})
}
