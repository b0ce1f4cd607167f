package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/dataprism-go/dataprism/examples/bank"
	"github.com/dataprism-go/dataprism/test/stack"
)

// withoutKey masks what differs between two runs of the tour: tokens, pseudonyms, and stand-in names with their padding.
func withoutKey(tour string) string {
	return regexp.MustCompile(`(DEVICE|BANK_ACCOUNT|SUBJ)-\w{10}|\w+ \w+ \(\w{10}\) *`).ReplaceAllString(tour, "*")
}

func TestTheBankTourFindsTheRingAndStaysUp(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	demo := stack.Command(t, "dataprism", "demo", "--bank", "--keep")
	demo.Env = append(demo.Env, "TMPDIR="+scratch)
	demo.Stderr = t.Output()
	stdout, err := demo.StdoutPipe()
	stack.Check(t, err)
	stack.Check(t, demo.Start())
	t.Cleanup(func() {
		stack.Check(t, demo.Process.Signal(os.Interrupt))
		stack.Check(t, demo.Wait())
		left, err := os.ReadDir(scratch)
		stack.Check(t, err)
		wantEqual(t, "folders left behind", len(left), 0)
	})

	var printed strings.Builder
	var suggested []string
	suggestion := regexp.MustCompile(`try +dataprism call (\S+) (\w+) '(.*)'`)
	for lines := bufio.NewScanner(stdout); suggested == nil && lines.Scan(); {
		fmt.Fprintln(&printed, lines.Text())
		suggested = suggestion.FindStringSubmatch(lines.Text())
	}
	if suggested == nil {
		t.Fatalf("the demo did not stay up:\n%s", &printed)
	}
	tour, _, _ := strings.Cut(printed.String(), "\nStill running")

	data := bank.Generate(bank.DemoSeed, time.Now())
	payments := matching(data.Payments, func(p bank.Payment) bool { return slices.Contains(data.Ring, p.CustomerID) })
	sum := sumOfBuckets(payments)
	total := fmt.Sprintf("%d customers, %d payments, about £%.0f (£%.0f to £%.0f)", len(data.Ring), len(payments), sum.Estimate, sum.Low, sum.High)
	if !strings.Contains(tour, total) {
		t.Errorf("the tour lacks %q:\n%s", total, tour)
	}
	agentsPart, desksPart, _ := strings.Cut(tour, "\n5. Outside MCP")
	held := matching(payments, func(p bank.Payment) bool { return p.Kind == "payout" && p.Status == "held" })
	latest := held[len(held)-1]
	reply := fmt.Sprintf("Dear %s, we are checking your payout %s\n   of £%s to %s.",
		data.Customers[latest.CustomerID-1].Name, latest.ID, latest.Amount, latest.PayoutIBAN)
	if !strings.Contains(desksPart, reply) {
		t.Errorf("the tour does not end with %q:\n%s", reply, tour)
	}
	wantEqual(t, "the README's tour", withoutKey(readManual(t, "../README.md").block(t, "text")), withoutKey(tour))

	answer := stack.Must(t, append([]string{"call"}, suggested[1:]...)...)
	wantEqual(t, "the suggested call's total", decoded[shownAnswer](t, json.RawMessage(answer)).all().Total, len(data.Customers))
	logs, err := os.ReadFile(suggested[1] + "/services.log")
	stack.Check(t, err)
	stack.Evidence{"the agent's part of the tour": agentsPart, "the logs": string(logs)}.Lacks(t, realValuesOf(data)...)
}

func TestTheBankIsServedOverStdio(t *testing.T) {
	t.Parallel()
	result, err := connectToDemo(t, "--bank").CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{
		Name: "aggregate_entity_data", Arguments: stack.Args{"entityType": "PAYMENT", "measures": []string{"count"}},
	}})
	stack.Check(t, err)
	answer := decoded[shownAnswer](t, json.RawMessage(mcp.GetTextFromContent(result.Content[0])))
	wantEqual(t, "payments", answer.all().Total, len(bank.Generate(bank.DemoSeed, time.Now()).Payments))
}

func TestEveryRecipeFindsSomething(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	page := string(readManual(t, "recipes.md"))
	now, err := time.Parse(minuteLayout, regexp.MustCompile("the time is `(.*?)`").FindStringSubmatch(page)[1])
	stack.Check(t, err)
	site := upWithBank(t, bank.DemoSeed, now)

	recipes := regexp.MustCompile(`(?m)^dataprism call "\$DIR" (\w+) '([^']*)'(.*)$`).FindAllStringSubmatch(page, -1)
	if len(recipes) == 0 || len(recipes) != strings.Count(page, "\ndataprism call") {
		t.Fatalf("only %d of the page's calls could be read", len(recipes))
	}
	// As the page says, a placeholder stands for the subject of the latest get_entity_context of its type.
	placeholders := map[string]string{}
	for _, recipe := range recipes {
		tool := recipe[1]
		arguments := recipe[2]
		for placeholder, value := range placeholders {
			arguments = strings.ReplaceAll(arguments, placeholder, value)
		}
		text := stack.Must(t, append([]string{"call", site.Dir, tool, arguments}, strings.Fields(recipe[3])...)...)
		answer := decoded[shownAnswer](t, json.RawMessage(text))
		for name, source := range answer.Sources {
			if len(source.Records)+len(source.Groups) == 0 {
				t.Errorf("%s gave nothing for %s\n%s", name, recipe[0], text)
			}
		}
		if tool == "get_entity_context" && answer.Links[answer.Subject].SubjectID != "" {
			entityType := decoded[shownObject](t, json.RawMessage(arguments)).text("entityType")
			placeholders["ref_"+entityType] = answer.Links[answer.Subject].SubjectID
			placeholders["SUBJ-"+entityType] = answer.Subject
		}
	}
}
