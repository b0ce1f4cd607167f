package fanout

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

const sensitive = "Halvorsen"

// fixedDriver gives its records for every request, and panics if it has none.
type fixedDriver []*jsontree.Node

func (d fixedDriver) Fetch(context.Context, driver.Request) (driver.Result, error) {
	if len(d) == 0 {
		panic(sensitive)
	}
	return driver.Result{Records: d}, nil
}

func (d fixedDriver) Scan(_ context.Context, _ driver.Scan, each driver.Batch) error {
	if len(d) == 0 {
		panic(sensitive)
	}
	return each(d)
}

func (fixedDriver) Close() {}

// openFixed returns sources with free text, which each give one record.
func openFixed(t *testing.T, names ...string) *Fanout {
	t.Helper()
	const text = `
version: 1
source: %s
connector: {rest: {base_url: "http://127.0.0.1"}}
entities: {THING: {get: "/things/{id}", fields: {id: {id: THING}, note: {text: true}}}}
`
	var files []catalog.File
	for _, name := range names {
		files = append(files, catalog.File{Path: name + ".yaml", Data: fmt.Appendf(nil, text, name)})
	}
	cat, err := catalog.Parse(files...)
	if err != nil {
		t.Fatal(err)
	}
	var faults yamlconf.Faults
	f := Open(cat, Limits{}, nil, driver.Setup{Faults: &faults, Development: true})
	t.Cleanup(f.Close)
	if err := faults.Err(); err != nil {
		t.Fatal(err)
	}
	f.Observe = func(string, source.Outcome, time.Duration) {}
	fixed, err := records.Parse(fmt.Appendf(nil, `{"id": "1", "note": %q}`, sensitive))
	if err != nil {
		t.Fatal(err)
	}
	for _, src := range f.sources {
		src.driver.Close()
		src.driver = fixedDriver{&fixed[0]}
	}
	return f
}

func TestAPanicFailsOnlyItsSourceAndLogsNoValue(t *testing.T) {
	for step, sabotage := range map[string]func(*Fanout){
		"fetchAll": func(f *Fanout) { f.sources["broken"].driver = fixedDriver{} },
		// The fetch succeeds, since nothing reads the rules until the owners are looked for.
		"identify": func(f *Fanout) { f.catalog.Entity("broken", "THING").Root.Anchors[0] = nil },
	} {
		t.Run(step, func(t *testing.T) {
			names := []string{"broken", "sound"}
			f := openFixed(t, names...)
			var log bytes.Buffer
			f.Log = slog.New(slog.NewJSONHandler(&log, nil))
			sabotage(f)

			replies := f.Gather(t.Context(), &grantv1.Plan{
				EntityType:       "THING",
				SubjectId:        "1",
				Sources:          names,
				NeedsIdentity:    true,
				FetchUntilUnixMs: time.Now().Add(time.Minute).UnixMilli(),
				MaxRecords:       10,
				MaxSourceBytes:   1 << 20,
				MaxCallBytes:     1 << 20,
			})
			var got []string
			for _, reply := range replies {
				hasRecords := len(reply.GetRecords()) > 0
				got = append(got, fmt.Sprintf("%s/%s/%s/%t", reply.GetSource(), reply.GetStatus(), reply.GetReason(), hasRecords))
			}
			want := []string{"broken/FAILED/INTERNAL/false", "sound/ANSWERED//true"}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if !strings.Contains(log.String(), "."+step+":") {
				t.Errorf("the log does not say where the panic was: %s", &log)
			}
			if strings.Contains(log.String(), sensitive) {
				t.Errorf("the log holds a value: %s", &log)
			}
		})
	}
}
