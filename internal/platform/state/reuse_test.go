package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// NATS removes a replaced message only from its index. If it rebuilds that and the replacement is
// damaged, the earlier message is back, and later blocks keep the stream's end where it was.
func TestAnApprovalThatDamageBringsBackIsNotUsedAgain(t *testing.T) {
	r := newRig(t, 1).up()
	s := r.replica()
	asked := must(claim(t, s))
	must(s.Decide(t.Context(), asked.ID, func(a *Approval) error {
		a.Status = Approved
		return nil
	}))
	if used := must(claim(t, s)); used.Status != Used {
		t.Fatalf("got %s", used.Status)
	}
	check(t, s.PayApproved(t.Context(), scopes[0], asked.ID, nil))
	conn := r.connect()
	filler := fmt.Appendf(nil, `{"v":1,"value":{"note":%q}}`, strings.Repeat("x", 512<<10))
	for n := range 20 {
		must(conn.Append(t.Context(), fmt.Sprint(bus.ApprovalPrefix, n), filler))
	}
	check(t, s.monitor.Check(t.Context()))
	r.stamp(s)

	r.restartWith(func(t *testing.T, store string) {
		first := filepath.Join(streamDir(store, bus.ApprovalStream), "msgs", "1.blk")
		block := must(os.ReadFile(first))
		check(t, os.WriteFile(first, block[:bytes.Index(block, []byte(Used))], 0o600))
		removeIndex(t, store, bus.ApprovalStream)
	})
	next := r.replica()
	var again Claimed
	err := settled(t, func() (err error) {
		again, err = claim(t, next)
		return err
	})
	if err != nil || again.ID != asked.ID {
		t.Fatalf("the damage did not bring the approval back: %v", err)
	}
	err = next.PayApproved(t.Context(), scopes[0], again.ID, nil)
	if !errors.Is(err, errApprovalReused) {
		t.Errorf("its second use got %v", err)
	}
	if retried := must(claim(t, next)); !retried.IsNew {
		t.Errorf("a retry found an approval that is %s", retried.Status)
	}
}
