package damage

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/test/stack"
)

// greedy is the principal whom the runbook's example pauses.
var greedy = stack.Who{Sub: "greedy", Case: "GREEDY"}

// drills are run with every sample. They reach each section of the runbook whatever the
// seed, and add the faults that harm to one file or folder does not cause.
func drills(t *testing.T, o *original) []damageCase {
	witnessed, err := filepath.Glob(filepath.Join(o.stopped.dir, "witness/store/*.copy"))
	if err != nil || len(witnessed) != 1 {
		t.Fatalf("the witness's store has the copies %q: %v", witnessed, err)
	}
	witnessFile := "witness/store/" + strings.TrimSuffix(filepath.Base(witnessed[0]), ".copy")
	cases := []damageCase{
		newCase(t, o, o.stopped, deletion, "audit/log", "audit/checkpoints"),
		newCase(t, o, o.stopped, oldCopy, "audit/log", "audit/checkpoints"),
		newCase(t, o, o.stopped, deletion, "reident/store", "reident/journal"),
		newCase(t, o, o.stopped, deletion, "audit/log", "reident/store", witnessFile),
		newCase(t, o, o.stopped, deletion, "reident/journal", "witness/store"),
		newCase(t, o, o.killed, deletion, "bus/store"),
		{name: "the bus's store is moved aside after archiving", from: o.stopped, harm: archiveAndMoveStore},
		{name: "the length of a header is flipped", from: o.killed, harm: flipHeaderLength},
		{name: "a principal is paused", from: o.stopped, harm: pauseGreedy},
		// The waiting batches are lost with their key, as if their queue had been.
		{name: "the index key is lost", from: o.killed, harm: replaceIndexKey, files: []string{"/DP1_REVERSE/"}},
	}
	for i := range cases {
		cases[i].name = "drill," + cases[i].name
	}
	return cases
}

func archiveAndMoveStore(o *operator) {
	o.follow(o.book.titled(o.t, "Audit's disk is full"))
	o.follow(o.book.titled(o.t, "The bus does not start"))
}

func pauseGreedy(o *operator) {
	o.restoreService()
	o.follow(o.book.titled(o.t, "One principal takes too much"))
	o.promises = append(o.promises, staysRefused("the new pause holds", greedy, "P-1", "PAUSED"))
}

// replaceIndexKey gives reident and privacy a new key, while batches that are sealed to the old one wait on the bus.
func replaceIndexKey(o *operator) {
	rotated := stack.Finish(o.t, stack.Command(o.t, "dataprism-reident", "rotate", "index", "--config", o.Path("reident/config.yaml")))
	if rotated.Status != 0 {
		o.t.Fatalf("%+v", rotated)
	}
	o.Write("privacy/index.pub", rotated.Stdout)
	o.Set("privacy", "reidentification", "{public_key_file: index.pub}")
	o.Write("reident/config.yaml", strings.Replace(o.Read("reident/config.yaml"), ", index.key", "", 1))
	stack.Check(o.t, os.Remove(o.Path("reident/index.key")))
}

// flipHeaderLength harms the pauses in the four bytes after their subject, which NATS's checksum leaves out.
func flipHeaderLength(o *operator) {
	const path = "bus/store/jetstream/DATAPRISM_STATE/streams/DP1_SCOPES/msgs/1.blk"
	block := []byte(o.Read(path))
	subject := bytes.LastIndex(block, []byte(bus.PauseSubject))
	if subject < 0 {
		o.t.Fatal("the block has no pauses")
	}
	block[subject+len(bus.PauseSubject)+3] ^= 1
	o.Write(path, string(block))
}
