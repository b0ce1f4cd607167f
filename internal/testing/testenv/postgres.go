package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of an empty database that is dropped when the test
// ends. POSTGRES_URL names the server, and a user who may create databases.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("POSTGRES_URL")
	if server == "" {
		Missing(t, "a PostgreSQL server in POSTGRES_URL")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("POSTGRES_URL must be a URL such as postgres://user:password@127.0.0.1/postgres")
	}
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs SQL on a database: several statements, or one with arguments.
func Exec(t testing.TB, database, sql string, args ...any) {
	t.Helper()
	ctx := context.Background() // a test's own has ended by the time of its clean-up
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql, args...); err != nil {
		t.Fatal(err)
	}
}
