package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

const diskBytes = 16 << 20

func (n *node) awaitFullDisk(t *testing.T) {
	t.Helper()
	eventually(t, "readiness says that the disk is full", func() bool {
		err := n.readiness()
		return err != nil && strings.Contains(err.Error(), "the disk of store_dir is full")
	})
}

// writeUntilRefused keeps writing, so that NATS itself meets the full disk.
func (w *written) writeUntilRefused(t *testing.T, n *node) {
	t.Helper()
	eventually(t, "a write is refused", func() bool { return w.add(n, 20_000) != nil })
}

func (w *written) demandWhole(t *testing.T, n *node) {
	t.Helper()
	w.mustAdd(t, n, 1, 20_000)
	if lost := w.lost(t, n); lost > 0 {
		t.Errorf("%d of %d acknowledged messages are lost", lost, len(w.messages))
	}
}

func TestASingleBusOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	disk := testenv.SmallDisk(t, diskBytes)
	// The queues could outgrow this disk many times.
	n := newNodes(t, "256MiB", disk.Dir)[0]
	startAll(t, n)
	queue := auditQueue()
	queue.mustAdd(t, n, 10, 20_000)

	disk.Fill(t)
	queue.writeUntilRefused(t, n)
	n.awaitFullDisk(t)
	disk.Free(t)
	check(t, n.outcome(t))
	queue.demandWhole(t, n)

	// With no write at all, and then across a restart.
	disk.Fill(t)
	n.awaitFullDisk(t)
	n.stop()
	n.start(t)
	n.awaitFullDisk(t)
	disk.Free(t)
	check(t, n.outcome(t))
	queue.demandWhole(t, n)
}

func TestAStreamDoesNotKeepAWriteError(t *testing.T) {
	t.Parallel()
	n := newNodes(t, smallBuffer, t.TempDir())[0]
	startAll(t, n)
	queue := auditQueue()
	queue.mustAdd(t, n, 1, 20_000)

	// The disk has room by every measure, but one stream cannot start its next block.
	obstacle := filepath.Join(n.store, "jetstream", string(bus.Transport), "streams", bus.AuditStream, "msgs", "2.blk")
	check(t, os.Mkdir(obstacle, 0o700))
	queue.writeUntilRefused(t, n)
	check(t, os.RemoveAll(obstacle))
	queue.demandWhole(t, n)
	if !strings.Contains(n.log.String(), "NATS was stopped, and starts again") {
		t.Error("the write did not fail as the test meant it to")
	}
}

func TestAClusterOutlastsFullDisks(t *testing.T) {
	t.Parallel()
	var disks []testenv.Disk
	for range clusterReplicas {
		disks = append(disks, testenv.SmallDisk(t, diskBytes))
	}
	nodes := newNodes(t, "256MiB", disks[0].Dir, disks[1].Dir, disks[2].Dir)
	startAll(t, nodes...)
	queue := auditQueue()
	queue.mustAdd(t, nodes[1], 10, 20_000)

	disks[0].Fill(t)
	queue.mustAdd(t, nodes[1], 10, 20_000)
	nodes[0].awaitFullDisk(t)
	queue.mustAdd(t, nodes[1], 10, 20_000)

	disks[1].Fill(t)
	disks[2].Fill(t)
	queue.writeUntilRefused(t, nodes[1])
	for i, n := range nodes {
		n.awaitFullDisk(t)
		disks[i].Free(t)
	}
	for _, n := range nodes {
		check(t, n.outcome(t))
	}
	queue.demandWhole(t, nodes[0])
	eventually(t, "every node holds every message", func() bool {
		held := nodes[0].held(queue.stream)
		return held >= len(queue.messages) && held == nodes[1].held(queue.stream) && held == nodes[2].held(queue.stream)
	})
}

func TestAStoreThatIsDeletedUnderTheBusIsNoticed(t *testing.T) {
	t.Parallel()
	n := newNodes(t, smallBuffer, t.TempDir())[0]
	startAll(t, n)
	queue := auditQueue()
	queue.mustAdd(t, n, 3, 100)
	check(t, os.RemoveAll(filepath.Join(n.store, "jetstream")))
	eventually(t, "the bus serves an empty stream in place of the deleted one", func() bool { return n.held(queue.stream) == 0 })
}
