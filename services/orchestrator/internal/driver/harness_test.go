package driver_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// These tests scan through each real driver. None may leave a goroutine behind.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds every wait. Only a failing test takes this long.
const patience = time.Minute

const fields = `fields: {id: {id: THING}, kind: {safe: closed set}, at: {safe: a date}, note: {text: true}, gone: {safe: a count}}`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is one source with one entity.
type rig struct {
	t      *testing.T
	entity *catalog.Entity
	driver driver.Driver
}

// newRig takes the connector and the entity as the insides of YAML flow mappings.
func newRig(t *testing.T, connector, entity string, open func(catalog.Connector, driver.Setup) driver.Driver) *rig {
	t.Helper()
	text := fmt.Appendf(nil, "version: 1\nsource: s\nconnector: {%s}\nentities: {THING: {%s, %s}}\n", connector, entity, fields)
	cat, err := catalog.Parse(catalog.File{Path: "s.yaml", Data: text})
	check(t, err)
	r := &rig{t: t, entity: cat.Entity("s", "THING")}
	var faults yamlconf.Faults
	r.driver = open(r.entity.Source.Connector, driver.Setup{Faults: &faults, Development: true})
	t.Cleanup(r.driver.Close)
	check(t, faults.Err())
	return r
}

func where(filter string, op catalog.Op, value string) *grantv1.Condition {
	return &grantv1.Condition{Filter: filter, Op: string(op), Values: []string{value}}
}

func (r *rig) scan(conditions ...*grantv1.Condition) driver.Scan {
	r.t.Helper()
	search, err := driver.NewSearch(r.entity, conditions)
	check(r.t, err)
	return driver.Scan{Entity: r.entity, Search: search, MaxRecords: 100_000, MaxBytes: 256 << 20}
}

func (r *rig) stream(scan driver.Scan, each driver.Batch) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	return r.driver.Scan(ctx, scan, each)
}

// run returns each record as the source wrote it.
func (r *rig) run(scan driver.Scan) (texts []string, err error) {
	err = r.stream(scan, func(batch []*jsontree.Node) error {
		for _, record := range batch {
			texts = append(texts, record.Text)
		}
		return nil
	})
	return texts, err
}

// want compares with the records' sorted ids, or with the error.
func (r *rig) want(scan driver.Scan, want string) {
	r.t.Helper()
	var ids []string
	err := r.stream(scan, func(batch []*jsontree.Node) error {
		for _, record := range batch {
			ids = append(ids, record.Member("id").Text)
		}
		return nil
	})
	slices.Sort(ids)
	got := strings.Join(ids, " ")
	if err != nil {
		got = err.Error()
	}
	if got != want {
		r.t.Errorf("got %.200q, want %q", got, want)
	}
}

// keepsTheContract checks what every driver promises, on a source of so many records and several batches.
func (r *rig) keepsTheContract(count int) {
	r.t.Helper()
	scan := r.scan()
	scan.MaxRecords = count
	seen := map[string]bool{}
	var records, batches, bytes int
	check(r.t, r.stream(scan, func(batch []*jsontree.Node) error {
		size := 0
		for _, record := range batch {
			seen[record.Member("id").Text] = true
			size += len(record.Text)
		}
		if size == 0 || size > 2*driver.BatchBytes {
			r.t.Errorf("a batch has %d bytes", size)
		}
		records += len(batch)
		batches++
		bytes += size
		return nil
	}))
	if records != count || len(seen) != count || batches < 2 {
		r.t.Errorf("got %d records with %d ids in %d batches, want %d in several", records, len(seen), batches, count)
	}

	tooMany := r.scan()
	tooMany.MaxRecords = count - 1
	r.want(tooMany, "SCAN_TOO_LARGE")
	tooLong := r.scan()
	tooLong.MaxBytes = int64(bytes - 1)
	r.want(tooLong, "SCAN_TOO_LARGE")

	stop := errors.New("the receiver has gone")
	calls := 0
	err := r.stream(r.scan(), func([]*jsontree.Node) error {
		calls++
		return stop
	})
	if !errors.Is(err, stop) || calls != 1 {
		r.t.Errorf("a receiver that failed was called %d times, and the scan gave %v", calls, err)
	}
}

// thing is a record of about 100 bytes.
func thing(id int) string { return fmt.Sprintf(`{"id":%d,"note":"%080d"}`, id, 0) }
