package shop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/command/dev/demo"
	"github.com/dataprism-go/dataprism/internal/command/dev/devclient"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

const firstCase, secondCase = demo.Case, "CASE-2"

// guide gives the tour of a running deployment.
type guide struct{ *demo.Deployment }

func customer(id string) []byte { return []byte(`{"entityType":"CUSTOMER","subjectId":"` + id + `"}`) }

type answer struct {
	CallID  string `json:"callId"`
	Subject string `json:"subject"`
	Sources map[string]struct {
		Records []jsontext.Value `json:"records"`
	} `json:"sources"`
	Findings []struct {
		Kind      string              `json:"kind"`
		Namespace string              `json:"namespace"`
		Groups    [][]string          `json:"agreementGroups"`
		Fields    map[string][]string `json:"fields"`
	} `json:"findings"`
}

// tour shows what the running services really return; nothing in it is canned.
func (d guide) tour(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "Data Prism is running: gateway, orchestrator, privacy, audit, reident and NATS, over mutual TLS.")
	first, err := d.answer(ctx, firstCase)
	if err != nil {
		return err
	}
	heading(out, "1. An agent on "+firstCase+" asks about customer 1001. Three systems hold that customer.")
	if err := printRecords(out, first); err != nil {
		return err
	}
	heading(out, "2. One person has one pseudonym everywhere, and the findings say where the systems disagree.")
	printFindings(out, first)

	second, err := d.answer(ctx, secondCase)
	if err != nil {
		return err
	}
	heading(out, "3. In another case the same customer is someone else, so cases cannot be joined.")
	fmt.Fprintf(out, "   %s  %s\n   %s  %s\n", firstCase, first.Subject, secondCase, second.Subject)

	refused, err := d.ask(ctx, firstCase, "1003")
	if err != nil || !refused.Refused {
		return errors.Join(errors.New("an unclassified field was not refused"), err)
	}
	heading(out, "4. The record of customer 1003 has a passport field that nobody has classified.")
	fmt.Fprintf(out, "   %s\n", strings.Join(wrap(refused.Text, 96), "\n   "))

	heading(out, "5. The security team reverses the pseudonym. It takes two people.")
	if err := d.reverse(ctx, out, first.Subject); err != nil {
		return err
	}
	heading(out, "6. All of it is in a signed log that holds no customer's data.")
	return d.verify(ctx, out)
}

func (d guide) ask(ctx context.Context, caseID, id string) (devclient.Reply, error) {
	return d.Call(ctx, caseID, tool.GetEntityContext, customer(id))
}

func (d guide) answer(ctx context.Context, caseID string) (a answer, err error) {
	reply, err := d.ask(ctx, caseID, "1001")
	switch {
	case err != nil:
		return a, err
	case reply.Refused:
		return a, errors.New(reply.Text)
	}
	return a, json.Unmarshal([]byte(reply.Text), &a)
}

func (d guide) reverse(ctx context.Context, out io.Writer, pseudonym string) error {
	path := "/v1/reidentifications"
	for _, step := range []struct{ who, does, action, body, want string }{
		{"requester", "asks who " + pseudonym + " is", "", fmt.Sprintf(`{"caseId":%q,"pseudonym":%q,"purpose":"fraud-review"}`, firstCase, pseudonym), ""},
		{"requester", "tries to approve it alone", "/approve", "", "SELF_APPROVAL"},
		{"approver", "approves", "/approve", "", ""},
		{"requester", "collects", "/collect", "", ""},
		{"requester", "tries to collect again", "/collect", "", "ALREADY_COLLECTED"},
	} {
		var reply demo.ReidentReply
		err := demo.Eventually(ctx, func() (done bool, err error) {
			reply, err = d.AskReident(ctx, step.who, path+step.action, step.body)
			return reply.Code != "UNKNOWN_PSEUDONYM", err // the index is fed through the bus
		})
		if err != nil || reply.Code != step.want {
			return errors.Join(fmt.Errorf("re-identification answered %q where the %s %s", reply.Code, step.who, step.does), err)
		}
		if step.action == "" {
			path += "/" + reply.ID
		}
		result := strings.TrimSpace(reply.Status + reply.Code + reply.EntityType + " " + reply.SubjectID)
		fmt.Fprintf(out, "   %-46s %s\n", "the "+step.who+" "+step.does, result)
	}
	return nil
}

// verify waits for the tour's last step to reach the log, then runs the real command.
func (d guide) verify(ctx context.Context, out io.Writer) error {
	err := demo.Eventually(ctx, func() (bool, error) {
		segments, err := filepath.Glob(filepath.Join(d.Dir, "audit", "log", "*.jsonl"))
		if err != nil || len(segments) == 0 {
			return false, err
		}
		log, err := os.ReadFile(segments[len(segments)-1])
		return bytes.Contains(log, []byte("ALREADY_COLLECTED")), err
	})
	self, selfErr := os.Executable()
	if err = errors.Join(err, selfErr); err != nil {
		return err
	}
	var result []byte
	err = demo.Eventually(ctx, func() (bool, error) { // strict fails until the witness has cosigned the last record
		var failed error
		result, failed = exec.CommandContext(ctx, self, "audit", "verify", "--strict", d.Dir).Output() //nolint:gosec // this very program
		return failed == nil, nil
	})
	fmt.Fprintf(out, "   $ dataprism audit verify --strict DIR\n   %s\n", strings.ReplaceAll(strings.TrimSpace(string(result)), "\n", "\n   "))
	return err
}
