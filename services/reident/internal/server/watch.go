package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dataprism-go/dataprism/services/reident/internal/boltfile"
)

// watchInterval is the time between two looks at the files, and how long the result of a test write holds.
const watchInterval = time.Second

// watch records the vault's incidents. It ends the service if a file is damaged,
// since nothing more can be served from it, and the remedy needs reident stopped.
func (m *maintainer) watch(ctx context.Context) error {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	for {
		if err := m.vault.Intact(); errors.Is(err, boltfile.ErrDamaged) {
			return err
		}
		if err := m.recordIncidents(ctx); err != nil && ctx.Err() == nil {
			m.log.Warn("an incident is not recorded yet", "error", err)
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// recordIncidents may record an incident twice, if reident is killed or cannot write, but never loses one.
func (m *maintainer) recordIncidents(ctx context.Context) error {
	for _, incident := range m.vault.Intake().Unrecorded {
		if err := m.vault.CheckWrite(); err != nil {
			return err // or a full disk would have it recorded again at every look
		}
		if err := m.audit.Record(ctx, incident); err != nil {
			return err
		}
		m.log.Error("entries of the reverse index may be lost", "code", incident.Code, "cause", fmt.Sprint(incident.Loss))
		if err := m.vault.IncidentRecorded(); err != nil {
			return err
		}
	}
	return nil
}

// writeCheck is the condition for being ready that tests a write. It writes once in watchInterval at most, however often it is asked.
type writeCheck struct {
	write func() error
	log   *slog.Logger

	mu      sync.Mutex
	checked time.Time
	failing bool
}

func (c *writeCheck) passes(context.Context) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.checked) < watchInterval {
		return !c.failing
	}
	err := c.write()
	if err != nil && !c.failing {
		c.log.Error("cannot write; if the disk is full, make room, and reident goes on unaided", "error", err)
	}
	if err == nil && c.failing {
		c.log.Info("can write again")
	}
	c.checked = time.Now()
	c.failing = err != nil
	return !c.failing
}
