// Package state keeps what privacy's replicas share, in JetStream: scopes,
// budgets, pauses and approvals. Whenever it cannot tell, it refuses.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
)

const (
	// remembered bounds the cache of pins.
	remembered = 1 << 14
	// version is that of every document.
	version  = 1
	maxTries = 20
)

// Store is one replica's view of the shared state.
type Store struct {
	bus     *bus.Conn
	pins    *lru.Cache[pinKey, Pin]
	ledger  *ledger.Ledger
	lease   atomic.Pointer[lease]
	flights singleflight.Group
	claims  [16]sync.Mutex
}

// New returns a store on the bus.
func New(conn *bus.Conn, budgets *ledger.Ledger) *Store {
	pins, _ := lru.New[pinKey, Pin](remembered) // only a size below one is an error
	return &Store{bus: conn, pins: pins, ledger: budgets}
}

func unavailable(cause error) error { return fmt.Errorf("%w: %w", refusal.BudgetUnavailable, cause) }

// document is how everything but the ledger is stored.
type document struct {
	Version int `json:"v"`
	Value   any `json:"value"`
}

func decode(data []byte, into any) error {
	d := document{Value: into}
	if json.Unmarshal(data, &d) != nil || d.Version != version {
		return unavailable(errors.New("a stored document is damaged, or of a later version"))
	}
	return nil
}

// read returns a document's revision, which is 0 if there is none.
func (s *Store) read(ctx context.Context, stream, subject string, into any) (uint64, error) {
	message, err := s.bus.Get(ctx, stream, bus.Selector{LastOn: subject})
	if errors.Is(err, bus.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, unavailable(err)
	}
	return message.Seq, decode(message.Data, into)
}

// errUnchanged, from a change, ends an update with nothing written.
var errUnchanged = errors.New("unchanged")

// update applies change to a document, and returns the document as it is stored
// afterwards. If another replica has changed it meanwhile, update starts again.
func update[T any](ctx context.Context, s *Store, stream, subject string, change func(value *T, exists bool) error) (T, error) {
	var none T
	for range maxTries {
		var value T
		revision, err := s.read(ctx, stream, subject, &value)
		if err != nil {
			return none, err
		}
		err = change(&value, revision != 0)
		if errors.Is(err, errUnchanged) {
			return value, nil
		}
		if err != nil {
			return none, err
		}

		data, err := json.Marshal(document{Version: version, Value: value})
		if err != nil {
			return none, unavailable(err)
		}
		_, err = s.bus.Replace(ctx, subject, data, revision)
		if errors.Is(err, bus.ErrConflict) {
			continue
		}
		if err != nil {
			return none, unavailable(err)
		}
		return value, nil
	}
	return none, unavailable(bus.ErrConflict)
}
