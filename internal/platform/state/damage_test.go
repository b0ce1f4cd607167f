package state

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

var rounds = flag.Int("damage-rounds", 1, "how many flips and cuts to try on each stream")

var (
	scopes = []scope.ID{{1}, {2}, {3}}
	call   = strings.Repeat("a", 32)
)

// untilCompacted is more messages than the ledger's tail takes.
const untilCompacted = 2100

func reads(id scope.ID) Budget { return Budget{Scope: id, Kind: Reads, Limit: 1 << 40} }

func pause(t *testing.T, s *Store, name string) error {
	return s.ChangeSwitches(t.Context(), func(current *Switches) error {
		current.Pauses = append(current.Pauses, Pause{Target: auditlog.Target{Kind: auditlog.TargetTool, Name: name}})
		return nil
	})
}

func open(t *testing.T, s *Store, id scope.ID, keyID string) (Pin, error) {
	switches, err := s.Switches(t.Context())
	if err != nil {
		return Pin{}, err
	}
	return s.Open(t.Context(), id, switches, Pin{KeyID: keyID})
}

func claim(t *testing.T, s *Store) (Claimed, error) {
	return s.Claim(t.Context(), call, time.Now(), func(a *Approval) error {
		a.Expires = time.Now().Add(time.Hour)
		return nil
	})
}

// spend charges the scopes in turn until the ledger has been compacted once more.
func spend(t *testing.T, r *rig, s *Store, ids ...scope.ID) {
	conn := r.connect()
	marker := func() uint64 {
		message, _ := conn.Get(t.Context(), bus.LedgerStream, bus.Selector{LastOn: bus.FiledSubject})
		return message.Seq
	}
	before := marker()
	for n := range untilCompacted {
		check(t, s.Pay(t.Context(), reads(ids[n%len(ids)]).Take(1)))
	}
	eventually(t, "compaction", func() error {
		if marker() == before {
			return errors.New("no new marker")
		}
		return nil
	})
}

// history is a store at two times, and what was known at the later one.
type history struct {
	early, late string
	logged      auditlog.Position
	answers     []string
}

func copyOf(t *testing.T, dir string) string {
	to := t.TempDir()
	check(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

func replace(t *testing.T, dir, with string) {
	check(t, os.RemoveAll(dir))
	check(t, os.CopyFS(dir, os.DirFS(with)))
}

func makeHistory(t *testing.T) history {
	r := newRig(t, 1).up()
	s := r.replica()
	for _, id := range scopes {
		must(open(t, s, id, "first key"))
	}
	check(t, pause(t, s, "early"))
	approval := must(claim(t, s))
	must(s.Decide(t.Context(), approval.ID, func(a *Approval) error {
		a.Status = Approved
		return nil
	}))
	spend(t, r, s, scopes...)
	r.nodes[0].stop()
	h := history{early: copyOf(t, r.storeDir())}

	r.up()
	check(t, settled(t, func() error { return s.Ready(t.Context()) }))
	check(t, s.Close(t.Context(), scopes[1]))
	check(t, pause(t, s, "late"))
	must(claim(t, s))
	spend(t, r, s, scopes...)
	r.stamp(s)
	h.logged = r.logged
	r.nodes[0].stop()
	h.late = copyOf(t, r.storeDir())

	for _, ask := range questions(t, r.up().replica()) {
		h.answers = append(h.answers, must(ask()))
	}
	return h
}

// questions are all that a replica can be asked about the history.
func questions(t *testing.T, s *Store) []func() (string, error) {
	all := []func() (string, error){
		func() (string, error) {
			switches, err := s.Switches(t.Context())
			return fmt.Sprint(switches), err
		},
		func() (string, error) {
			claimed, err := claim(t, s)
			return string(claimed.Status), err
		},
	}
	for _, id := range scopes {
		all = append(all, func() (string, error) {
			pin, err := open(t, s, id, "second key")
			if err != nil {
				return "", err
			}
			totals, err := s.ledger.Totals(t.Context(), reads(id).InLedger())
			return fmt.Sprint(pin, totals), err
		})
	}
	return all
}

func streamDir(store, stream string) string {
	return filepath.Join(store, "jetstream", "$G", "streams", stream)
}

// edit changes the last block of a stream's messages.
func edit(t *testing.T, store, stream string, change func([]byte) []byte) {
	blocks := must(filepath.Glob(filepath.Join(streamDir(store, stream), "msgs", "*.blk")))
	block := slices.Max(blocks)
	check(t, os.WriteFile(block, change(must(os.ReadFile(block))), 0o600))
}

// flipAfter flips a bit a little after the last place where a stream's file has the subject.
func flipAfter(t *testing.T, store, stream, subject string) {
	edit(t, store, stream, func(data []byte) []byte {
		data[bytes.LastIndex(data, []byte(subject))+len(subject)+10] ^= 1
		return data
	})
}

// removeIndex has NATS check a stream's blocks at start-up, as it does after a kill.
func removeIndex(t *testing.T, store, stream string) {
	check(t, os.Remove(filepath.Join(streamDir(store, stream), "msgs", "index.db")))
}

type damage struct {
	title string
	apply func(t *testing.T, store string)
}

func damages(h history) []damage {
	all := []damage{
		{"a deleted store", func(t *testing.T, store string) { check(t, os.RemoveAll(store)) }},
		{"an old store", func(t *testing.T, store string) { replace(t, store, h.early) }},
	}
	random := rand.New(rand.NewPCG(1, 9))
	for _, config := range bus.Streams(bus.State, 0) {
		stream := config.Name
		all = append(all,
			damage{stream + " deleted", func(t *testing.T, store string) { check(t, os.RemoveAll(streamDir(store, stream))) }},
			damage{stream + " old", func(t *testing.T, store string) { replace(t, streamDir(store, stream), streamDir(h.early, stream)) }},
		)
		for range *rounds {
			at := random.Float64()
			bit := byte(1) << random.IntN(8)
			changes := map[string]func([]byte) []byte{
				"cut": func(data []byte) []byte { return data[:int(at*float64(len(data)))] },
				"flipped": func(data []byte) []byte {
					data[int(at*float64(len(data)))] ^= bit
					return data
				},
			}
			for name, change := range changes {
				title := fmt.Sprintf("%s %s at %.4f", stream, name, at)
				all = append(all,
					damage{title, func(t *testing.T, store string) { edit(t, store, stream, change) }},
					damage{title + " without an index", func(t *testing.T, store string) {
						edit(t, store, stream, change)
						removeIndex(t, store, stream)
					}},
				)
			}
		}
	}
	return all
}

// restored returns a rig that is up, with the history's late store.
func (h history) restored(t *testing.T) *rig {
	r := newRig(t, 1)
	r.logged = h.logged
	replace(t, r.storeDir(), h.late)
	return r.up()
}

func (r *rig) restartWith(damage func(t *testing.T, store string)) {
	r.nodes[0].stop()
	damage(r.t, r.storeDir())
	r.up()
}

// refused asks every question, and returns which were refused. Any other answer has to be as it was.
func (h history) refused(t *testing.T, s *Store) (refused []int) {
	for i, ask := range questions(t, s) {
		var answer string
		err := settled(t, func() (err error) {
			answer, err = ask()
			return err
		})
		if err != nil {
			refused = append(refused, i)
		} else if answer != h.answers[i] {
			t.Errorf("failed open: got %s, want %s", answer, h.answers[i])
		}
	}
	return refused
}

func TestDamagedStateNeverFailsOpen(t *testing.T) {
	t.Parallel()
	h := makeHistory(t)
	run := func(title string, test func(t *testing.T, r *rig)) {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			test(t, h.restored(t))
		})
	}

	for i, d := range damages(h) {
		run(d.title, func(t *testing.T, r *rig) {
			s := r.replica()
			// Every third case has a replica that runs meanwhile, and gets no help from audit.
			if i%3 == 0 {
				check(t, settled(t, func() error { return s.monitor.Check(t.Context()) }))
				r.setAuditDown(true)
			}
			r.restartWith(d.apply)
			h.refused(t, s)
		})
	}

	run("a restart is no loss", func(t *testing.T, r *rig) {
		s := r.replica()
		check(t, settled(t, func() error { return s.Ready(t.Context()) }))
		r.setAuditDown(true)
		r.restartWith(func(*testing.T, string) {})
		if refused := h.refused(t, s); refused != nil {
			t.Errorf("refused %v: %+v", refused, s.monitor.Generation())
		}
	})

	for stream, prefix := range map[string]string{bus.ScopeStream: bus.ScopePrefix, bus.PageStream: bus.PagePrefix} {
		run("a bit of one scope in "+stream+" refuses only that scope", func(t *testing.T, r *rig) {
			r.restartWith(func(t *testing.T, store string) { flipAfter(t, store, stream, prefix+scopes[0].String()) })
			want := []string{scopes[0].String()}
			if found := must(integrity.Survey(t.Context(), r.connect(), h.logged)); !slices.Equal(found.Damaged, want) || found.Lost != "" {
				t.Errorf("the survey found %+v", found)
			}
			if refused := h.refused(t, r.replica()); !slices.Equal(refused, []int{2}) {
				t.Errorf("refused %v", refused)
			}
			_, err := open(t, r.replica(), scopes[0], "second key")
			if refusal.AdviceIn(err).Mistake != refusal.ScopeDamaged {
				t.Errorf("another replica says %v", err)
			}
		})
	}

	run("a loss lasts until a later generation, which needs no restart", func(t *testing.T, r *rig) {
		s := r.replica()
		r.restartWith(func(t *testing.T, store string) { flipAfter(t, store, bus.ScopeStream, bus.PauseSubject) })
		if _, isFault := faultIn(settled(t, func() error { return s.Ready(t.Context()) })); !isFault {
			t.Fatal("damaged pauses went unnoticed")
		}
		// NATS replaces a damaged message only once it has dropped it.
		r.restartWith(func(t *testing.T, store string) { removeIndex(t, store, bus.ScopeStream) })
		conn := r.connect()
		eventually(t, "the replica has marked the loss again", func() error {
			_ = s.monitor.Check(t.Context())
			if stored, _, err := integrity.ReadGeneration(t.Context(), conn); stored.Lost == "" {
				return fmt.Errorf("no mark: %w", err)
			}
			return nil
		})
		must(conn.Append(t.Context(), bus.PauseSubject, []byte(`{"v":1,"value":{}}`)))
		if _, err := r.replica().Switches(t.Context()); refusal.AdviceIn(err).Mistake != refusal.StateLost {
			t.Fatalf("once the pauses were written again, a new replica says %v", err)
		}
		check(t, integrity.OverwriteGeneration(t.Context(), conn, must(integrity.NewGeneration(t.Context(), conn, 2))))
		check(t, s.monitor.Check(t.Context()))
		check(t, s.Ready(t.Context()))
	})

	run("a damaged tail names its message", func(t *testing.T, r *rig) {
		r.restartWith(func(t *testing.T, store string) { flipAfter(t, store, bus.LedgerStream, bus.LedgerSubject) })
		s := r.replica()
		fault, _ := faultIn(settled(t, func() error { return s.Ready(t.Context()) }))
		if !strings.Contains(fault.Reason, "message") || !strings.Contains(fault.Reason, bus.LedgerStream) {
			t.Errorf("the reason is %q", fault.Reason)
		}
	})

	run("a lost tail is noticed after another writer has used its numbers", func(t *testing.T, r *rig) {
		s := r.replica()
		check(t, s.Pay(t.Context(), reads(scopes[0]).Take(1)))
		r.restartWith(func(t *testing.T, store string) { replace(t, store, h.late) })
		conn := r.connect()
		for range 3 {
			must(conn.Append(t.Context(), bus.LedgerSubject, []byte{1 << 3, 1}))
		}
		if _, isFault := faultIn(settled(t, func() error { return s.Ready(t.Context()) })); !isFault {
			t.Error("the charge was refunded")
		}
	})

	run("snapshots that only the ledger's marker knows of are missed", func(t *testing.T, r *rig) {
		r.logged.Snapshots = 0
		r.restartWith(func(t *testing.T, store string) {
			replace(t, streamDir(store, bus.PageStream), streamDir(h.early, bus.PageStream))
		})
		if h.refused(t, r.replica()) == nil {
			t.Error("nothing was refused")
		}
	})
}

func TestAStartingReplicaWaitsForAuditAndARunningOneDoesNot(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1).up()
	r.setAuditDown(true)
	s := r.replica()
	if err := s.Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "audit has not vouched") {
		t.Errorf("readiness: %v", err)
	}
	if err := s.Pay(t.Context(), reads(scopes[0]).Take(1)); refusal.Of(err) != refusal.BudgetUnavailable {
		t.Errorf("a charge: %v", err)
	}
	r.setAuditDown(false)
	check(t, s.Ready(t.Context()))
	if written := must(r.connect().Census(t.Context(), bus.LedgerStream, "")); written.Msgs != 1 {
		t.Errorf("readiness wrote %d messages", written.Msgs)
	}
	r.setAuditDown(true)
	check(t, s.monitor.Check(t.Context()))
	check(t, s.Pay(t.Context(), reads(scopes[0]).Take(1)))
}
