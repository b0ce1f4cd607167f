package draft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/propose"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/table"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/command/catalog/saved"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

func (d *drafter) fromTable(ctx context.Context) (*origin, error) {
	dsn, err := d.dsn()
	if err != nil {
		return nil, err
	}
	t, err := table.Read(ctx, dsn, d.table)
	if err != nil {
		return nil, err
	}
	key := d.keyColumn(t.Records.Root.Fields)
	if key == nil && d.key != "" {
		return nil, cli.Usage("--key must name a column of that table")
	} else if key == nil {
		return nil, cli.Usage("no one column of that table is its primary key or is named after the entity; pass --key with the column that holds the entity's id")
	}
	variable := d.dsnVariable
	if variable == "" {
		variable = d.variable("url")
	}
	o := &origin{
		records: t.Records, lookup: shape.Lookup{Key: key.Name, Collection: key.References}, kind: "postgres",
		settings: []string{"url: " + ruletext.Quote("${"+variable+"}")},
		get:      ruletext.Readable(t.Select(key.Name)),
		chores:   []string{fmt.Sprintf("Set %s for the orchestrator, with a user who may only select.", variable)},
	}
	o.listing = &propose.Listing{
		Kind: propose.Table,
		Keys: []string{"query: " + ruletext.Readable(t.SelectAll())},
		Why:  "it selects every row of the table; add a WHERE if agents may see only some",
	}
	switch {
	case key.Primary && key.References == "":
		o.lookup.Collection = t.Name
	case !key.Primary && words.Noun(t.Name) != words.Noun(d.entity):
		o.lookup.Part = t.Name
		key.References = d.entity
	}
	return o, nil
}

// dsn never repeats a flag's value, which may be the connection string put there by mistake.
func (d *drafter) dsn() (secret.Text, error) {
	if d.dsnFile == "" {
		if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(d.dsnVariable) {
			return secret.Text{}, cli.Usage("--table needs --postgres-env with the name of an environment variable, or --postgres-file; a connection string is never given inline")
		} else if os.Getenv(d.dsnVariable) == "" {
			return secret.Text{}, errors.New("the environment variable that --postgres-env names is not set")
		}
		return secret.New(os.Getenv(d.dsnVariable)), nil
	}
	f, err := os.Open(d.dsnFile)
	if err != nil {
		return secret.Text{}, errors.New("the file that --postgres-file names cannot be opened; a connection string is never given inline")
	}
	defer f.Close()
	file, err := saved.ForDraft(f)
	if dsn := strings.TrimSpace(string(file.Text)); err == nil && dsn != "" {
		return secret.New(dsn), nil
	}
	return secret.Text{}, errors.New("the file that --postgres-file names must hold one connection string, as text")
}

// keyColumn picks the column that holds the entity's id.
func (d *drafter) keyColumn(columns []*shape.Field) *shape.Field {
	entity := words.Noun(d.entity)
	named := func(c *shape.Field) bool { stem, _ := words.CutID(c.Name); return words.Noun(stem) == entity }
	tests := []func(*shape.Field) bool{
		func(c *shape.Field) bool {
			return c.Primary && (named(c) || strings.HasSuffix(words.Noun(d.table), entity))
		},
		named,
		func(c *shape.Field) bool { return words.Noun(c.References) == entity },
		func(c *shape.Field) bool { return c.Primary },
		func(c *shape.Field) bool { return strings.EqualFold(c.Name, "id") },
	}
	if d.key != "" {
		tests = []func(*shape.Field) bool{func(c *shape.Field) bool { return c.Name == d.key }}
	}
	for _, test := range tests {
		if i := slices.IndexFunc(columns, test); i >= 0 {
			return columns[i]
		}
	}
	return nil
}
