package driver_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/postgres"
)

// openPostgres has one connection, so each scan also shows that the one before left it fit for use.
func openPostgres(t *testing.T, database, query, filters string) *rig {
	t.Helper()
	t.Setenv("DATABASE", database)
	entity := fmt.Sprintf(`get: "SELECT $1 AS id", search: {scan: true, query: %q, filters: {%s}}`, query, filters)
	return newRig(t, `postgres: {url: "${DATABASE}", max_concurrent: 1}`, entity, func(c catalog.Connector, setup driver.Setup) driver.Driver {
		return postgres.New(c.Postgres, setup)
	})
}

func TestPostgresScansEveryRow(t *testing.T) {
	database := testenv.Postgres(t)
	for _, count := range []int{10_000, 10_001} { // the first ends with a full FETCH
		query := fmt.Sprintf("SELECT id, repeat('x', 80) AS note FROM generate_series(1, %d) AS id -- all", count)
		openPostgres(t, database, query, "").keepsTheContract(count)
	}
}

func TestPostgresScanReadsOnlyTheNeededColumns(t *testing.T) {
	// Reading the note would divide by zero.
	const query = "SELECT id, 5::money AS at, 'a' AS kind, 'a' AS folded, 1 / (id - id) AS note FROM generate_series(1, 2) AS id WHERE id < 2"
	r := openPostgres(t, testenv.Postgres(t), query, "kind: {field: kind, param: folded}")
	scan := r.scan(where("kind", catalog.Eq, "a"))
	scan.Keys = []string{"at", "gone", "id"}
	got, err := r.run(scan)
	check(t, err)
	if want := []string{`{"id":1,"at":5.00,"kind":"a"}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPostgresScanFailures(t *testing.T) {
	database := testenv.Postgres(t)
	testenv.Exec(t, database, `CREATE TABLE things AS SELECT generate_series(1, 6000) AS id;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM things RETURNING id'`)
	for query, want := range map[string]string{
		"SELECT wipe() AS id":                           "REQUEST_REJECTED",
		"SELECT * FROM things FOR UPDATE":               "REQUEST_REJECTED",
		"SELECT * FROM nothing":                         "SCHEMA_MISMATCH",
		"SELECT id, 1 / (id - 5500) AS at FROM things":  "INVALID_FILTER",
		"SELECT 1 AS id, repeat('x', 34000000) AS note": "SCAN_TOO_LARGE",
		"SELECT * FROM things WHERE id < 0":             "",
	} {
		r := openPostgres(t, database, query, "")
		r.want(r.scan(), want)
	}
}

func TestPostgresScanIsTimedByItsDeadline(t *testing.T) {
	const timeout = "extract(epoch FROM current_setting('statement_timeout')::interval) * 1000"
	// The first FETCH takes at least 20 ms, and the last row comes with the second.
	query := "SELECT id, CASE WHEN id IN (1, 5001) THEN " + timeout + " END AS at, CASE WHEN id = 2 THEN pg_sleep(0.02) END AS note FROM generate_series(1, 5001) AS id"
	database := testenv.Postgres(t)
	r := openPostgres(t, database, query, "")
	var timeouts []time.Duration
	check(t, r.stream(r.scan(), func(batch []*jsontree.Node) error {
		for _, record := range batch {
			if left, err := time.ParseDuration(record.Member("at").Text + "ms"); err == nil {
				timeouts = append(timeouts, left)
			}
		}
		return nil
	}))
	if len(timeouts) != 2 || timeouts[0] > patience || timeouts[1] >= timeouts[0] || timeouts[1] <= 0 {
		t.Errorf("the statements had the timeouts %v", timeouts)
	}

	slow := openPostgres(t, database, "SELECT 1 AS id, pg_sleep(600) AS note", "")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err := slow.driver.Scan(ctx, slow.scan(), func([]*jsontree.Node) error { return nil })
	ranOutOfTime := ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)
	if err == nil || !ranOutOfTime {
		t.Errorf("a scan past its deadline gave %v", err)
	}
}

func TestPostgresContains(t *testing.T) {
	database := testenv.Postgres(t)
	testenv.Exec(t, database, `CREATE TABLE things (id int, note varchar);
		INSERT INTO things VALUES (1, 'A REFUND.'), (2, 'the fee was late'), (3, 'late'), (4, NULL), (5, 'RÉCLAMATION'), (6, 'reclamation'), (7, 'Réfund')`)
	r := openPostgres(t, database, "TABLE things", "words: {field: note, terms: [refund, late fee, réclamation]}")
	for term, want := range map[string]string{"refund": "1 7", "late fee": "2", "réclamation": "5 6"} {
		r.want(r.scan(where("words", catalog.Contains, term)), want)
	}
	if _, err := driver.NewSearch(r.entity, []*grantv1.Condition{where("words", catalog.Contains, "late")}); err == nil {
		t.Error("a word that is no term can be sent")
	}
}

func TestPostgresReadsBoundsInUTC(t *testing.T) {
	database := testenv.Postgres(t)
	name := database[strings.LastIndex(database, "/")+1:]
	name, _, _ = strings.Cut(name, "?")
	testenv.Exec(t, database, "ALTER DATABASE "+name+" SET timezone = 'Asia/Tokyo'")
	const times = "(VALUES (1, '2026-12-23T23:30:00Z'), (2, '2026-12-24T00:00:00Z'), (3, '2026-12-24T13:00:00Z'), (4, '2026-12-25T00:00:00Z')) AS v (id, at)"
	open := func(columnType string) *rig {
		return openPostgres(t, database, "SELECT id, at::"+columnType+" AS at FROM "+times, "at: {field: at, ops: [lt, lte, gt, gte]}")
	}
	edge := func(op catalog.Op, value string) *grantv1.Condition {
		c := where("at", op, value)
		c.InUtc = true
		return c
	}
	readable := func(op catalog.Op, value string) *grantv1.Condition {
		c := where("at", op, value)
		c.Readable = true
		return c
	}
	for columnType, beforeOne := range map[string]string{"timestamptz": "1 2", "timestamp": "1 2", "date": "1 2 3"} {
		r := open(columnType)
		r.want(r.scan(edge(catalog.Gte, "2026-12-24")), "2 3 4")
		r.want(r.scan(edge(catalog.Lt, "2026-12-24")), "1")
		r.want(r.scan(edge(catalog.Lt, "2026-12-24T13:00:00Z")), beforeOne)
		r.want(r.scan(readable(catalog.Lt, "2026-12-24T15:00:00+02:00")), beforeOne)
		r.want(r.scan(readable(catalog.Lte, "2026-12-24")), "1 2 3")
		r.want(r.scan(readable(catalog.Gt, "2026-12-24")), "4")
	}

	// A bucket of years goes by the year that the server writes, so its edge is in the server's zone.
	r := open("timestamptz")
	r.want(r.scan(where("at", catalog.Gte, "2026-12-24")), "1 2 3 4")
}

func TestPostgresScanNotesProgressBeforeABatchIsFull(t *testing.T) {
	// The rows of the first FETCH are too short to fill a batch, and the second FETCH fails.
	r := openPostgres(t, testenv.Postgres(t), "SELECT 1 / (id - 5500) AS id FROM generate_series(1, 6000) AS id", "")
	scan := r.scan()
	hasProgressed := false
	scan.Progress = func() { hasProgressed = true }
	r.want(scan, "INVALID_FILTER")
	if !hasProgressed {
		t.Error("a source that had sent 5,000 rows counted as silent")
	}
}
