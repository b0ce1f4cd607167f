package remote

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/services/reident/internal/api"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// Commands returns every command that talks to a running reident.
func Commands() []*cobra.Command { return slices.Concat(requestCommands(), oversightCommands()) }

func requestCommands() []*cobra.Command {
	one := cobra.ExactArgs(1)
	at := func(args []string, verb string) string { return "/requests/" + url.PathEscape(args[0]) + verb }
	decide := func(verb string) func(*client, []string) error {
		return func(c *client, args []string) error { return post(c, at(args, verb), struct{}{}, showStatus) }
	}
	return []*cobra.Command{
		command("find FILE", "List the pseudonyms in a text; - reads standard input", one, find),
		asking("request PSEUDONYM", "Ask who is behind a pseudonym, and print the request's id", "/reidentifications", one,
			func(_ *client, q *foureyes.Question, args []string) error {
				q.Pseudonym = args[0]
				return nil
			}),
		asking("exposure ENTITY_TYPE SUBJECT_ID", "Ask who has seen a person in an answer, and not just scanned them; an id of - is read from standard input", "/exposures", cobra.ExactArgs(2), readSubject),
		asking("purge", "Ask that a scope's pseudonyms be made irreversible", "/purges", cobra.NoArgs,
			func(*client, *foureyes.Question, []string) error { return nil }),
		command("requests [ID]", "List the requests that you may see, or one", cobra.MaximumNArgs(1), func(c *client, args []string) error {
			if len(args) == 0 {
				return get(c, "/requests", showRequests)
			}
			return get(c, at(args, ""), func(t *table, r store.Request) { showRequests(t, foureyes.Listing{Requests: []store.Request{r}}) })
		}),
		command("subject ID", "Show an approver whom an exposure request names", one, func(c *client, args []string) error {
			return post(c, at(args, "/subject"), struct{}{}, func(t *table, s store.Subject) { t.row(s.EntityType, s.ID, s.Keyspace) })
		}),
		command("approve ID", "Approve someone else's request; a purge then happens at once", one, decide("/approve")),
		command("reject ID", "Reject someone else's request", one, decide("/reject")),
		command("collect ID", "Print the answer to your approved request as JSON, once", one, func(c *client, args []string) error {
			return post[struct{}, jsontext.Value](c, at(args, "/collect"), struct{}{}, nil)
		}),
	}
}

func find(c *client, args []string) error {
	text, err := c.read(args[0], foureyes.MaxText)
	if err != nil {
		return err
	}
	return post(c, "/pseudonyms", api.Text{Text: text}, func(t *table, all []foureyes.Mention) {
		for _, m := range all {
			t.row(m.Pseudonym, m.Context)
		}
	})
}

// readSubject lets an id stay out of the shell's history and the list of processes.
func readSubject(c *client, q *foureyes.Question, args []string) (err error) {
	if q.EntityType, q.SubjectID = args[0], args[1]; q.SubjectID == "-" {
		q.SubjectID, err = c.read("-", catalog.MaxID+len("\r\n"))
		q.SubjectID = strings.TrimRight(q.SubjectID, "\r\n")
	}
	return err
}

func asking(use, short, path string, args cobra.PositionalArgs, fill func(*client, *foureyes.Question, []string) error) *cobra.Command {
	var q foureyes.Question
	cmd := command(use+" --purpose P", short, args, func(c *client, args []string) error {
		if err := fill(c, &q, args); err != nil {
			return err
		}
		return post(c, path, q, showID)
	})
	flags := cmd.Flags()
	flags.StringVar(&q.Purpose, "purpose", "", "why, from the deployment's list")
	cobra.CheckErr(cmd.MarkFlagRequired("purpose"))
	if path == "/exposures" {
		flags.StringVar(&q.Keyspace, "keyspace", "", "the source, if the id is that source's own key")
		return cmd
	}
	flags.StringVar(&q.Case, "case", "", "the scope, by its case")
	flags.StringVar(&q.Principal, "principal", "", "the scope, by the agent's principal; needs --day")
	flags.StringVar(&q.Day, "day", "", "the UTC day of a principal's scope, such as 2026-01-31")
	flags.StringVar(&q.Scope, "scope", "", "the scope, by its id")
	flags.StringVar(&q.Tenant, "tenant", "", "the tenant of the case or principal, if it is not yours")
	cmd.MarkFlagsOneRequired("case", "principal", "scope")
	cmd.MarkFlagsMutuallyExclusive("case", "principal", "scope")
	cmd.MarkFlagsRequiredTogether("principal", "day")
	return cmd
}

func showRequests(t *table, listing foureyes.Listing) {
	t.row("ID", "KIND", "STATUS", "ABOUT", "SCOPE", "WHO", "WHY", "WHEN")
	for _, r := range listing.Requests {
		t.row(r.ID, string(r.Kind), string(r.Status), cmp.Or(string(r.Tag), r.EntityType, "-"),
			cmp.Or(r.Case, strings.TrimSpace(r.Principal+" "+r.Day), r.Scope, "-"), r.Requester.Principal, r.Purpose, when(r.Created))
	}
	if listing.Truncated {
		t.row("and more")
	}
}
