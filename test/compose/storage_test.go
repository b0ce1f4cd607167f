package compose

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

const diskBytes = 64 << 20

var busNodes = []string{"bus-1", "bus-2", "bus-3"}

func TestFaultsOfStorage(t *testing.T) {
	needDocker(t)
	s := newSiteForLoad(t)
	stack.Must(t, "compose", "write", s.Dir, "--ha")
	disks := map[string]testenv.Disk{}
	for _, name := range busNodes {
		disks[name] = testenv.SmallDiskAt(t, s.inside.Path(name+"/store"), diskBytes)
	}
	s.up(t, "--ha")
	l := s.startLoad(t)
	fillDisk := func(t *testing.T, c *container) func() {
		disks[c.name].Fill(t)
		stack.Eventually(t, c.name+" says that its disk is full", func() bool {
			said, _ := run(c.health())
			return strings.Contains(said, "the disk of store_dir is full")
		})
		return func() { disks[c.name].Free(t) }
	}

	pause := stack.Args{"kind": "principal", "name": "suspect"}
	if reply := s.AtDesk(stack.Checker, "/v1/pause", pause); reply.Status != http.StatusOK {
		t.Fatalf("pausing: %+v", reply)
	}
	suspect := &load{url: l.url, token: s.Token(stack.Who{Sub: "suspect", Role: "investigator", Case: "CASE-1"})}

	t.Run("one disk is full", func(t *testing.T) {
		defer s.inflict(t, l, fillDisk, "bus-1")()
		l.demandService(t)
	})
	t.Run("every disk is full", func(t *testing.T) {
		defer s.inflict(t, l, fillDisk, busNodes...)()
		l.awaitRefusals(t)
	})
	t.Run("the whole bus is lost", func(t *testing.T) { s.loseTheBus(t, l) })
	t.Run("no pause is lifted", func(t *testing.T) {
		if c := suspect.call(idPrefix+"0", false); c.reply.Code != "PAUSED" {
			t.Errorf("the paused principal got %q %s", c.reply.Code, c.fault)
		}
	})
	s.testPromises(t, l)
}

// loseTheBus kills every node and starts it on an empty store, while the other services run on.
func (s *site) loseTheBus(t *testing.T, l *load) {
	var ids []string
	for _, name := range busNodes {
		ids = append(ids, s.containers[name].ID)
	}
	docker(t, append([]string{"kill"}, ids...)...)
	lost := time.Now()
	for _, name := range busNodes {
		stack.Check(t, os.RemoveAll(filepath.Join(s.inside.Path(name), "store", "jetstream")))
	}
	docker(t, append([]string{"start"}, ids...)...)
	s.awaitReady(t, busNodes...)
	l.awaitRefusals(t)
	if counts := tally(l.since(lost)); counts["answered"] > 0 {
		t.Errorf("calls were answered from an empty bus: %v", counts)
	}

	t.Log(stack.Must(t, "compose", "recover", s.Dir, "--tag", s.tag, "--yes"))
	l.demandService(t)
}

func (c *container) health() *exec.Cmd {
	return exec.Command("docker", "exec", c.ID, "/dataprism", "health", "--config", "/service/config.yaml")
}
