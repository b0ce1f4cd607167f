package remote

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

func lookupCommand() *cobra.Command {
	const short = "Ask for the pseudonym and link of a real id or value; under a permit, print them at once"
	var q foureyes.Question
	var filters []string
	cmd := command("lookup ENTITY_TYPE [SUBJECT_ID] --purpose P", short, cobra.RangeArgs(1, 2), func(c *client, args []string) error {
		if err := c.fillLookup(&q, args, filters); err != nil {
			return err
		}
		asked, err := c.ask("/lookups", q)
		if err != nil {
			return err
		}
		return c.collectOrPrintID(asked)
	})
	cmd.Long = short + ".\n\nAn id or a value of - is read from standard input, which keeps it out of the shell's history\nand the list of processes."
	addPurposeFlags(cmd, &q)
	addOneScopeFlags(cmd, &q.Where)
	cmd.Flags().StringArrayVar(&filters, "filter", nil, "`FIELD=VALUE`, in place of an id; give a field again for any of several values")
	return cmd
}

func (c *client) fillLookup(q *foureyes.Question, args, filters []string) (err error) {
	byID := len(args) == 2
	byFilters := len(filters) > 0
	if byID == byFilters {
		return cli.Usage("give either a subject id or --filter FIELD=VALUE")
	}
	q.EntityType = args[0]
	if byID {
		q.SubjectID, err = c.valueOf(args[1])
		return err
	}
	q.Filters, err = parseFilters(filters, c.valueOf)
	return err
}

// parseFilters reads each FIELD=VALUE. The values of one field become one filter, which matches any of them.
func parseFilters(flags []string, valueOf func(string) (string, error)) ([]store.Filter, error) {
	var filters []store.Filter
	for i, flag := range flags {
		field, typed, _ := strings.Cut(flag, "=")
		if field == "" || typed == "" {
			return nil, cli.Usage("--filter number %d must be FIELD=VALUE, or FIELD=- to read the value from standard input", i+1)
		}
		value, err := valueOf(typed)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(filters, func(f store.Filter) bool { return f.Field == field })
		if at < 0 {
			filters = append(filters, store.Filter{Field: field, Op: string(catalog.Eq), Value: store.Operands{value}})
			continue
		}
		filters[at].Op = string(catalog.In)
		filters[at].Value = append(filters[at].Value, value)
	}
	return filters, nil
}
