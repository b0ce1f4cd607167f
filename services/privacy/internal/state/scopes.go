// Package state keeps what privacy's replicas share, in JetStream: which key
// each scope is pinned to, and what has been spent. Whenever it cannot tell,
// it refuses.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/dataprism-go/dataprism/internal/bus"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/internal/scope"
)

// remembered bounds each cache. They hold only facts that never change.
const remembered = 1 << 16

// Bus is the part of bus.Conn that the store needs.
type Bus interface {
	Add(ctx context.Context, subject string, amount int64, id string) (int64, error)
	Create(ctx context.Context, subject string, data []byte) error
	Last(ctx context.Context, stream, subject string) ([]byte, error)
}

// Store is one replica's view of the shared state.
type Store struct {
	bus      Bus
	pins     *lru.Cache[scope.ID, Pin]
	seen     *lru.Cache[string, struct{}]
	charging singleflight.Group
}

// New returns a store on the bus.
func New(conn Bus) *Store {
	// Only a size below one is an error.
	pins, _ := lru.New[scope.ID, Pin](remembered)
	seen, _ := lru.New[string, struct{}](remembered)
	return &Store{bus: conn, pins: pins, seen: seen}
}

// Pin is what a scope fixes when it is opened. It stays after the scope has
// ended, as the tombstone that keeps the scope from starting again.
type Pin struct {
	Version   int       `json:"v"`
	KeyID     string    `json:"keyId"`
	Algorithm int32     `json:"algorithm"`
	Opened    time.Time `json:"opened"`
	Ends      time.Time `json:"ends"`
}

const pinVersion = 1

// Open returns a scope's pin. If the scope is new, that is the one proposed.
func (s *Store) Open(ctx context.Context, id scope.ID, proposed Pin) (Pin, error) {
	if pin, ok := s.pins.Get(id); ok {
		return pin, nil
	}
	subject := bus.ScopePrefix + id.String()
	proposed.Version = pinVersion
	data, err := json.Marshal(proposed)
	if err == nil {
		err = s.bus.Create(ctx, subject, data)
	}
	if errors.Is(err, bus.ErrExists) {
		data, err = s.bus.Last(ctx, bus.ScopeStream, subject)
	}
	if err != nil {
		return Pin{}, unavailable(err)
	}
	var pin Pin
	if json.Unmarshal(data, &pin) != nil || pin.Version != pinVersion {
		return Pin{}, unavailable(errors.New("a scope's record is damaged, or of a later version"))
	}
	s.pins.Add(id, pin)
	return pin, nil
}

func unavailable(cause error) error { return fmt.Errorf("%w: %w", refusal.BudgetUnavailable, cause) }
