package fanout_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

func TestMoneyIsANumberInEveryLocale(t *testing.T) {
	// The yen has no decimals, and German swaps the point and the comma.
	for locale, want := range map[string]string{
		"C":           `[{"id":1,"size":1234.50,"Odd \"One\"":-7.00,"kind":[2.00,null],"none":null}]`,
		"de_DE.UTF-8": `[{"id":1,"size":1234.50,"Odd \"One\"":-7.00,"kind":[2.00,null],"none":null}]`,
		"ja_JP.UTF-8": `[{"id":1,"size":1235,"Odd \"One\"":-7,"kind":[2,null],"none":null}]`,
	} {
		t.Run(locale, func(t *testing.T) {
			database := testenv.Postgres(t)
			conn, err := pgx.Connect(t.Context(), database)
			check(t, err)
			defer conn.Close(t.Context())
			name := pgx.Identifier{conn.Config().Database}.Sanitize()
			if _, err := conn.Exec(t.Context(), "ALTER DATABASE "+name+" SET lc_monetary = '"+locale+"'"); err != nil && locale != "C" {
				testenv.Missing(t, "a PostgreSQL server with the locale "+locale)
			}
			testenv.Exec(t, database, `CREATE DOMAIN fee AS money;
				CREATE TABLE things (id int, size money, "Odd ""One""" fee, kind money[], "none" money);
				INSERT INTO things VALUES (1, 1234.5, -7, ARRAY[2::money, NULL]), (2, 99, 0, NULL), (3, 20000, 0, NULL)`)

			r := newRig(t).postgres("db", database, "", "SELECT * FROM things WHERE id = $1", postgresSearch).open()
			if got := string(r.fanout.Gather(t.Context(), r.plan("1"))[0].GetRecords()); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			r.want(r.searchPlan(9, []string{"size", "gte", "1000.00"}, []string{"size", "lt", "1e4"}), "ANSWERED 1")
			r.want(r.searchPlan(9, []string{"size", "eq", "99"}), "ANSWERED 2")
		})
	}
}

func TestMoneyThatIsTokenisedKeepsItsText(t *testing.T) {
	database := testenv.Postgres(t)
	r := newRig(t)
	r.add("db", "postgres: {url: '"+r.env(database)+"'}",
		`get: "SELECT $1::int AS id, 5::money AS fee", fields: {id: {id: THING}, fee: {class: BANKING}}`).open()
	got := string(r.fanout.Gather(t.Context(), r.plan("1"))[0].GetRecords())
	if want := `[{"id":1,"fee":"$5.00"}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
