package sink

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/store"
)

const (
	// remembered is how many batches back a repeat is recognised. The bus repeats
	// only what it has no acknowledgement for, which is far fewer.
	remembered   = 1 << 16
	snapshotName = store.Snapshot
)

// state is what the sink has to know of the records before the next one.
type state struct {
	heads map[string]auditlog.Head
	// starts holds each service's latest start.
	starts map[identity.Name]start
	// position is the furthest that privacy has recorded of the shared state.
	position auditlog.Position
	// recent holds the last hash of each recent batch, and the key of each recent incident.
	recent *lru.Cache[auditlog.Hash, struct{}]
}

// start is what a service was started with, and has reloaded since.
type start struct {
	Writer string            `json:"writer"`
	Config map[string]string `json:"config"`
	Keys   map[string]string `json:"keys"`
}

func incidentKey(code auditlog.Code, digest string) auditlog.Hash {
	return sha256.Sum256([]byte(string(code) + digest))
}

func (s *state) knows(writer string) bool { return s.heads[writer].Seq > 0 }

// note takes in one record. For a start, it returns how that differs from the last.
func (s *state) note(line []byte) []auditlog.Event {
	link, err := auditlog.ParseLink(line)
	if err != nil {
		return nil
	}
	s.heads[link.Writer] = link.Head
	if link.Signature != nil {
		s.recent.Add(link.Hash, struct{}{})
	}
	s.position = s.position.Furthest(auditlog.PositionIn(link, line))

	isOwn := link.Service() == identity.Audit
	isReload := bytes.Contains(line[:min(len(line), 256)], []byte(`"event":"reload"`))
	if link.Seq != 1 && !isOwn && !isReload {
		return nil
	}
	var e auditlog.Event
	if err := json.Unmarshal(line, &e); err != nil {
		return nil
	}
	if config := s.starts[link.Service()].Config; e.Kind == auditlog.Reload && config != nil {
		config["policyDigest"] = cmp.Or(e.PolicyDigest, config["policyDigest"])
		config["catalogDigest"] = cmp.Or(e.CatalogDigest, config["catalogDigest"])
	}
	// Any service can sign an incident. If that counted, it would keep the sink from recording its own.
	isOwnIncident := isOwn && e.Kind == auditlog.Incident
	if isOwnIncident && e.Message != nil {
		s.recent.Add(incidentKey(e.Code, e.Message.Digest), struct{}{})
	}
	if isOwnIncident && e.Loss != nil {
		s.recent.Add(lossKey(*e.Loss), struct{}{})
	}
	if e.Kind != auditlog.Start {
		return nil
	}
	last, known := s.starts[link.Service()]
	next := start{link.Writer, map[string]string{
		"release": e.Release, "configDigest": e.ConfigDigest, "policyDigest": e.PolicyDigest, "catalogDigest": e.CatalogDigest,
	}, e.KeyIDs}
	if s.starts[link.Service()] = next; !known {
		return nil
	}
	var changes []auditlog.Event
	compare := func(kind auditlog.Kind, was, is map[string]string) {
		names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
		slices.Sort(names)
		if names = slices.DeleteFunc(slices.Compact(names), func(n string) bool { return was[n] == is[n] }); len(names) > 0 {
			changes = append(changes, auditlog.Event{Kind: kind, Change: &auditlog.ChangeRecord{Writer: next.Writer, Previous: last.Writer, What: names}})
		}
	}
	compare(auditlog.ConfigChange, last.Config, next.Config)
	compare(auditlog.KeyRotation, last.Keys, next.Keys)
	return changes
}

// snapshot is the state at the end of a segment. It spares a start from reading
// the earlier segments, and so lets them be archived.
type snapshot struct {
	Records  int64                    `json:"records"`
	Heads    map[string]auditlog.Head `json:"heads"`
	Starts   map[identity.Name]start  `json:"starts"`
	Recent   []auditlog.Hash          `json:"recent"`
	Position auditlog.Position        `json:"position,omitzero"`
}

func (s *state) save(dir string, records int64) error {
	data, err := json.Marshal(snapshot{records, s.heads, s.starts, s.recent.Keys(), s.position})
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, snapshotName), withSum(bytes.TrimSuffix(data, []byte("}"))))
}

// sumMember is a snapshot's last member. It holds the SHA-256 of all that comes before it.
const sumMember = `,"sum":"`

func withSum(members []byte) []byte {
	return slices.Concat(members, []byte(sumMember+digest(members)+`"}`))
}

// readSnapshot returns an empty one if there is none to use. The segments then
// take its place.
func readSnapshot(dir string) (snap snapshot) {
	data, err := os.ReadFile(filepath.Join(dir, snapshotName))
	if err != nil || json.Unmarshal(data, &snap) != nil {
		return snapshot{}
	}
	// An earlier release wrote no sum.
	if at := bytes.LastIndex(data, []byte(sumMember)); at >= 0 && !bytes.Equal(data, withSum(data[:at])) {
		return snapshot{}
	}
	return snap
}

func (snap snapshot) state() *state {
	s := &state{heads: map[string]auditlog.Head{}, starts: map[identity.Name]start{}, position: snap.Position}
	s.recent, _ = lru.New[auditlog.Hash, struct{}](remembered) // only a size below one is an error
	maps.Copy(s.heads, snap.Heads)
	maps.Copy(s.starts, snap.Starts)
	for _, hash := range snap.Recent {
		s.recent.Add(hash, struct{}{})
	}
	return s
}
