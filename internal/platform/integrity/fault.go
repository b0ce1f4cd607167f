package integrity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// secondLookAfter is how long a suspicion waits to be confirmed.
const secondLookAfter = 300 * time.Millisecond

// Fault is state that is lost or damaged.
type Fault struct {
	// Reason is a fixed sentence, with at most a stream's name and a sequence number in it.
	Reason string
	// Scope is set if the fault can be pinned on one scope, whose calls alone are then refused.
	Scope scope.ID
}

// Lost returns a fault for which every call is refused.
func Lost(format string, args ...any) Fault { return Fault{Reason: fmt.Sprintf(format, args...)} }

// Missing returns the fault for a message without which no call can be judged.
func Missing(stream string, seq uint64) Fault {
	return Lost("message %d of the stream %s is missing or damaged", seq, stream)
}

// Unreadable returns the fault for a subject whose message cannot be read. A pin and a snapshot
// have their scope's id in their subject, and concern only that scope.
func Unreadable(stream, subject string) Fault {
	fault := Lost("a message of the stream %s is missing or damaged", stream)
	if stream == bus.ApprovalStream {
		return fault
	}
	lastToken := subject[strings.LastIndex(subject, ".")+1:]
	if id, err := scope.Parse(lastToken); err == nil {
		fault.Scope = id
	}
	return fault
}

// IsScoped reports whether only one scope is affected.
func (f Fault) IsScoped() bool { return f.Scope != scope.ID{} }

// in returns a generation that has only this fault.
func (f Fault) in(generation uint64) Generation {
	g := Generation{Baseline: auditlog.Position{Generation: generation}}
	if f.IsScoped() {
		g.Damaged = []string{f.Scope.String()}
	} else {
		g.Lost = f.Reason
	}
	return g
}

func (f Fault) Error() string {
	if f.IsScoped() {
		return fmt.Sprintf("the state of scope %s is damaged: %s; run `dataprism recover`", f.Scope, f.Reason)
	}
	return fmt.Sprintf("the shared state is lost: %s; run `dataprism recover`", f.Reason)
}

var errUnsettled = errors.New("the bus gives answers about the shared state that disagree")

// confirm returns a Fault only if look finds the same one twice. Once is not enough: a server
// that is shutting down answers "not found" for everything, and a message can expire or be
// replaced between two reads. look has to include a census, which only a leader gives.
func confirm(ctx context.Context, look func() error) error {
	err := look()
	first, isFault := errors.AsType[Fault](err)
	if !isFault {
		return err
	}
	select {
	case <-time.After(secondLookAfter):
	case <-ctx.Done():
		return ctx.Err()
	}
	err = look()
	second, isFault := errors.AsType[Fault](err)
	if isFault && second != first {
		return errUnsettled
	}
	return err
}
