package fanout_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

const postgresSearch = `, search: {query: "SELECT * FROM things -- all of them", filters: {
  kind: {field: kind, ops: [eq, in]}, size: {field: size, ops: [eq, lt, lte, gt, gte]}}}`

func things(t *testing.T) string {
	database := testenv.Postgres(t)
	testenv.Exec(t, database, `CREATE TABLE things (id int PRIMARY KEY, kind text, size numeric);
		INSERT INTO things VALUES (10, 'b', 2.50), (3, 'a', 30), (2, 'b', 20), (1, 'a', 10)`)
	return database
}

func (r *rig) postgres(name, database, options, get, more string) *rig {
	return r.add(name, fmt.Sprintf("postgres: {url: %q, %s}", r.env(database), options), fmt.Sprintf("get: %q, %s%s", get, fields, more))
}

// env returns a reference to a value, which the catalogue would refuse inline.
func (r *rig) env(value string) string {
	name := fmt.Sprint("SOURCE_", len(r.files))
	r.t.Setenv(name, value)
	return "${" + name + "}"
}

func queryInt(t *testing.T, database, sql string) (n int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	check(t, err)
	defer conn.Close(t.Context())
	check(t, conn.QueryRow(t.Context(), sql).Scan(&n))
	return n
}

func TestPostgresGetsAndSearches(t *testing.T) {
	r := newRig(t).postgres("db", things(t), "", "SELECT * FROM things WHERE id = $1", postgresSearch).open()
	if got := string(r.fanout.Gather(t.Context(), r.plan("10"))[0].GetRecords()); got != `[{"id":10,"kind":"b","size":2.50}]` {
		t.Errorf("got %s", got)
	}
	r.want(r.plan("4"), "NO_DATA")
	r.want(r.searchPlan(4), "ANSWERED 1 2 3 10")
	r.want(r.searchPlan(3, []string{"kind", "in", "a", "b"}), "ANSWERED 1 2 3 truncated")
	r.want(r.searchPlan(9, []string{"size", "gt", "2.5"}, []string{"size", "lte", "20"}), "ANSWERED 1 2")
	r.want(r.searchPlan(9, []string{"size", "gte", "2.5"}, []string{"size", "lt", "20"}, []string{"kind", "eq", "b"}), "ANSWERED 10")
}

func TestInjectionStaysDataInPostgres(t *testing.T) {
	database := things(t)
	r := newRig(t).postgres("db", database, "breaker: {failures: 1}", "SELECT * FROM things WHERE kind = $1", postgresSearch).open()
	for i, attempt := range []string{
		"a' OR '1'='1", "a'; DROP TABLE things; --", `a\'; SELECT 1 --`, "a') UNION SELECT 1, 'x', 1 --", "%", "_", "$1", `{a,b}`, `a","b`, "NULL",
	} {
		r.want(r.plan(attempt), "NO_DATA")
		r.want(r.searchPlan(9, []string{"size", "gt", attempt}), "FAILED INVALID_FILTER")
		// It finds the one row that holds this very text.
		testenv.Exec(t, database, "INSERT INTO things VALUES ($1, $2, 0)", 100+i, attempt)
		found := fmt.Sprint("ANSWERED ", 100+i)
		r.want(r.plan(attempt), found)
		r.want(r.searchPlan(9, []string{"kind", "eq", attempt}), found)
		r.want(r.searchPlan(9, []string{"kind", "in", "z", attempt}), found)
	}
	r.want(r.plan("a\x00"), "FAILED INVALID_ID")
	r.want(r.plan("a"), "ANSWERED 1 3")
}

func TestPostgresFailures(t *testing.T) {
	database := things(t)
	testenv.Exec(t, database, `CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM things RETURNING id'`)
	wrongPassword, err := url.Parse(database)
	check(t, err)
	wrongPassword.User = url.UserPassword("no_such_user", "wrong")
	const byID = " FROM things WHERE id = $1"
	r := newRig(t).
		postgres("writes", database, "", "SELECT wipe() AS id"+byID, "").
		postgres("locks", database, "", "SELECT *"+byID+" FOR UPDATE", "").
		postgres("no-table", database, "", "SELECT * FROM nothing WHERE id = $1", "").
		postgres("locked", wrongPassword.String(), "", "SELECT *"+byID, "").
		postgres("slow", database, "timeout: 200ms", "SELECT id, pg_sleep(600)"+byID, "").
		postgres("endless", database, "", "SELECT generate_series(1, 5000) AS id"+byID, "").
		postgres("wide", database, "", "SELECT id, repeat('x', 2000000) AS kind"+byID, "").
		postgres("long", database, "", "SELECT generate_series(1, 900) AS id, repeat('x', 2000) AS kind"+byID, "").
		open()
	r.want(r.plan("1"), "FAILED REQUEST_REJECTED", "FAILED REQUEST_REJECTED", "FAILED SCHEMA_MISMATCH", "FAILED UNAUTHORIZED", "TIMED_OUT",
		"REFUSED TOO_MANY_RECORDS", "REFUSED RESPONSE_TOO_LARGE", "REFUSED RESPONSE_TOO_LARGE")
	if n := queryInt(t, database, "SELECT count(*) FROM things"); n != 4 {
		t.Errorf("%d rows are left", n)
	}
}

func TestACancelledCallStopsItsStatement(t *testing.T) {
	database := things(t)
	r := newRig(t).postgres("db", database, "timeout: 1h", "SELECT id, pg_sleep(3600) FROM things WHERE id = $1", "").open()
	sleepers := func() int {
		return queryInt(t, database, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	plan, done := r.plan("1"), make(chan []string)
	plan.FetchUntilUnixMs += 3_600_000
	go func() { done <- r.gather(ctx, plan) }()
	eventually(t, "the statement runs", func() bool { return sleepers() == 1 })
	cancel()
	<-done
	eventually(t, "the statement has stopped", func() bool { return sleepers() == 0 })
}

func TestPostgresPasswordFileIsReadOnConnecting(t *testing.T) {
	address, err := url.Parse(things(t))
	check(t, err)
	password, ok := address.User.Password()
	if !ok {
		testenv.Missing(t, "a password in POSTGRES_URL")
	}
	address.User = url.User(address.User.Username())
	r := newRig(t).postgres("db", address.String(), "password_file: password", "SELECT * FROM things WHERE id = $1", "")
	r.write("password", "wrong")
	r.open().want(r.plan("1"), "FAILED UNAUTHORIZED")
	r.write("password", password+"\n")
	r.want(r.plan("1"), "ANSWERED 1")
}

func TestPostgresSettingsEchoNoSecret(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://u:hunter2@db.invalid/x?sslmode=disable": "allow_unencrypted",
		"postgres://u:hunter2@db.invalid:port/x":            "must be a URL",
	} {
		r := newRig(t).postgres("db", address, "", "SELECT $1", "")
		r.production = true
		if err := r.tryOpen(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
