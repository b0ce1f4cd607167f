package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// parallel bounds the requests that one task has on the bus at a time.
const parallel = 32

var errUnreadable = errors.New("a message of the ledger is damaged, or of a later version")

// tail is the messages of the log after filed, up to last.
type tail struct {
	filed, last uint64
	bytes       int
	byAccount   map[scope.ID][]logged
}

// logged is a charge with its message's place in the log.
type logged struct {
	seq uint64
	*ledgerv1.Charge
}

func (t *tail) add(batch *ledgerv1.Batch) {
	t.last++
	for _, c := range batch.GetCharges() {
		account := accountOf(c)
		t.byAccount[account], t.bytes = append(t.byAccount[account], logged{t.last, c}), t.bytes+sizeOf(c)
	}
	if batch.GetFiledThrough() <= t.filed {
		return
	}
	all := t.byAccount
	t.filed, t.bytes, t.byAccount = batch.GetFiledThrough(), 0, map[scope.ID][]logged{}
	for account, charges := range all {
		for _, c := range after(t.filed, charges) {
			t.byAccount[account], t.bytes = append(t.byAccount[account], c), t.bytes+sizeOf(c.Charge)
		}
	}
}

func after(seq uint64, charges []logged) []logged {
	if i := slices.IndexFunc(charges, func(c logged) bool { return c.seq > seq }); i >= 0 {
		return charges[i:]
	}
	return nil
}

// catchUp reads to the end of the log, from where it was or else from what is filed.
func (k *keeper) catchUp(ctx context.Context) error {
	for again := k.tail != nil; ; again = false {
		if k.tail == nil {
			k.reconnects = k.bus.Reconnects()
			filed, _, err := lastFiling(ctx, k.bus)
			if err != nil {
				return err
			}
			k.tail = &tail{filed: filed, last: filed, byAccount: map[scope.ID][]logged{}}
			k.books, k.readings = map[scope.ID]*book{}, map[scope.ID]*reading{}
		}
		asked := time.Now()
		end, err := k.bus.Get(ctx, bus.LedgerStream, bus.Selector{LastOn: bus.LedgerPrefix + "*"})
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return err
		}
		if again && (end.Seq < k.tail.last || end.Seq-k.tail.last > 2*k.bounds.messages) {
			k.tail = nil
			continue
		}
		if err = k.follow(ctx, end.Seq); err == nil {
			k.current = asked
		}
		if k.tail != nil || !again {
			return err
		}
	}
}

// follow applies the log's messages up to end. Each of them has to be there.
func (k *keeper) follow(ctx context.Context, end uint64) error {
	for k.tail.last < end {
		batches := make([]ledgerv1.Batch, min(end-k.tail.last, parallel))
		var reads errgroup.Group
		for i := range uint64(len(batches)) {
			reads.Go(func() error {
				_, err := read(ctx, k.bus, bus.LedgerStream, bus.Selector{Seq: k.tail.last + 1 + i}, &batches[i])
				return err
			})
		}
		if err := reads.Wait(); errors.Is(err, bus.ErrNotFound) {
			k.tail = nil
			return fmt.Errorf("the ledger has a gap: %w", err)
		} else if err != nil {
			return err
		}
		for i := range batches {
			k.apply(&batches[i])
		}
	}
	return nil
}

// stored is a batch or a page.
type stored interface {
	proto.Message
	GetVersion() uint32
	GetCharges() []*ledgerv1.Charge
}

// read returns a message's place in its stream.
func read(ctx context.Context, conn *bus.Conn, stream string, selector bus.Selector, into stored) (uint64, error) {
	message, err := conn.Get(ctx, stream, selector)
	if err != nil {
		return 0, err
	}
	if proto.Unmarshal(message.Data, into) != nil || into.GetVersion() != version || slices.ContainsFunc(into.GetCharges(), isMalformed) {
		return 0, errUnreadable
	}
	return message.Seq, nil
}

func isMalformed(c *ledgerv1.Charge) bool {
	isNoKey := func(b []byte) bool { return len(b) != len(Key{}) }
	return len(c.GetAccount()) != len(scope.ID{}) || isNoKey(c.GetBudget()) || slices.ContainsFunc(c.GetMembers(), isNoKey) || c.GetAmount() < 0
}
