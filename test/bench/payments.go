package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// database is one that the benchmark has made for itself.
type database struct {
	url, name string
	// server is connected to another database, from which this one can be dropped.
	server, conn *pgx.Conn
}

func createDatabase(ctx context.Context, serverURL string) (*database, error) {
	address, err := url.Parse(serverURL)
	if err != nil { // its text quotes the URL
		return nil, errors.New("POSTGRES_URL must be a URL such as postgres://user:password@127.0.0.1/postgres")
	}
	d := &database{name: "bench_" + strings.ToLower(rand.Text())}
	address.Path = "/" + d.name
	d.url = address.String()
	d.server, err = pgx.Connect(ctx, serverURL)
	if err != nil {
		return nil, err
	}
	if _, err := d.server.Exec(ctx, "CREATE DATABASE "+d.name); err != nil {
		return nil, errors.Join(err, d.drop())
	}
	d.conn, err = pgx.Connect(ctx, d.url)
	if err != nil {
		return nil, errors.Join(err, d.drop())
	}
	return d, nil
}

// drop also ends every connection to the database.
func (d *database) drop() error {
	ctx := context.Background() // the benchmark's own may have been cancelled
	_, err := d.server.Exec(ctx, "DROP DATABASE IF EXISTS "+d.name+" WITH (FORCE)")
	return errors.Join(err, d.server.Close(ctx))
}

// payments is a table of made-up rows, and the source of the same name.
type payments struct {
	db   *database
	rows int
}

func (p payments) name() string { return fmt.Sprint("payments_", p.rows) }

// fill makes one payer and one device for about every ten rows.
func (p payments) fill(ctx context.Context) error {
	const create = `SELECT setseed(0.5);
CREATE TABLE %[1]s AS SELECT
  'pay_' || (10000000 + n) AS id,
  'cus_' || (1000000 + floor(random() * %[2]d / 10)) AS payer_id,
  'dev-' || left(md5(floor(random() * %[2]d / 10)::text), 16) AS device_id,
  round((1 + random() * 998)::numeric, 2) AS amount,
  (ARRAY['EUR', 'GBP', 'USD'])[1 + n %% 3] AS currency,
  (ARRAY['held', 'settled'])[1 + n %% 2] AS status,
  (ARRAY['card', 'transfer', 'wallet'])[1 + n %% 3] AS channel,
  (ARRAY['DE', 'FR', 'GB', 'NL', 'US'])[1 + n %% 5] AS country,
  '198.51.100.' || n %% 250 AS ip,
  timestamptz '2026-01-01T00:00:00Z' + n * interval '1 minute' AS paid_at
FROM generate_series(1, %[2]d) AS n`
	if _, err := p.db.conn.Exec(ctx, fmt.Sprintf(create, p.name(), p.rows)); err != nil {
		return err
	}
	_, err := p.db.conn.Exec(ctx, "VACUUM ANALYZE "+p.name())
	return err
}

func (p payments) catalogFile() []byte {
	const file = `version: 1
source: %[1]s
connector: {postgres: {url: "${PAYMENTS_URL}"}}
entities:
  PAYMENT:
    get: SELECT * FROM %[1]s WHERE id = $1
    search: {query: SELECT * FROM %[1]s, scan: true}
    fields:
      id: {id: PAYMENT}
      payer_id: {ref: PAYER, owner: true}
      device_id: {class: PII, namespace: DEVICE, action: tokenize}
      amount: {class: FINANCIAL, namespace: FINANCIAL_VALUE}
      currency: {safe: closed set}
      status: {safe: closed set}
      channel: {safe: closed set}
      country: {safe: closed set}
      ip: {class: PII, namespace: IP_ADDRESS, action: tokenize}
      paid_at: {class: PII, namespace: DATE}
`
	return fmt.Appendf(nil, file, p.name())
}

// readAsJSON is the baseline: it receives each row as JSON, and parses nothing.
func (p payments) readAsJSON(ctx context.Context) error {
	result := p.db.conn.PgConn().ExecParams(ctx, "SELECT row_to_json(p)::text FROM "+p.name()+" AS p", nil, nil, nil, nil)
	rows := 0
	for result.NextRow() {
		rows++
	}
	if _, err := result.Close(); err != nil {
		return err
	}
	if rows != p.rows {
		return fmt.Errorf("read %d rows of %d", rows, p.rows)
	}
	return nil
}

// deviceTotals is what an aggregate says of one device. Low and High bound the sum of its amounts.
type deviceTotals struct {
	Count, Payers int
	Low, High     float64
}

// totals computes every group in SQL, the largest first.
func (p payments) totals(ctx context.Context) ([]deviceTotals, error) {
	query := `SELECT count(*), count(DISTINCT payer_id),
  sum(edges[width_bucket(amount, edges)])::float8, sum(edges[width_bucket(amount, edges) + 1])::float8
FROM ` + p.name() + `, (SELECT ARRAY[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]::numeric[] AS edges) AS e
GROUP BY device_id ORDER BY 1 DESC`
	rows, err := p.db.conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[deviceTotals])
}
