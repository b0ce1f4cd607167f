package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

// acceptDraft saves a draft, sees that only its todos are faults, and accepts every suggestion.
func acceptDraft(t *testing.T, s *stack.Stack, draft string) {
	t.Helper()
	s.Write("catalog/drafted.yaml", draft)
	check := stack.Run(t, "catalog", "check", s.Dir)
	if todos := strings.Count(draft, "{todo: "); check.Status != 1 || strings.Count(check.Stdout, "is not reviewed yet") != todos || strings.Count(check.Stdout, "\n") != todos+1 {
		t.Fatalf("%+v", check)
	}
	review := stack.Command(t, "dataprism", "catalog", "review", s.Dir)
	review.Stdin = strings.NewReader("all\n" + strings.Repeat("\nchecked in the test\n", strings.Count(draft, "{safe: ")))
	if out := stack.Finish(t, review); out.Status != 0 || !strings.HasSuffix(out.Stdout, " 0 left\n") {
		t.Fatalf("%+v", out)
	}
	stack.Must(t, "catalog", "check", s.Dir, "--strict")
}

func TestDraftsOfThePublicSamplesProtectThem(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	personal := regexp.MustCompile(`(?i)name|address|city|postal|birth|phone|fax|email|telecom|identifier|gender`)
	// These are in the draft as FHIR's vocabulary or as words of its own.
	vocabulary := regexp.MustCompile(`^(Patient|phone|text)$`)
	s := stack.New(t)
	for file, entity := range map[string]string{
		"chinook/Customer.jsonl": "CUSTOMER", "chinook/Employee.jsonl": "EMPLOYEE", "chinook/Invoice.jsonl": "CUSTOMER", "chinook/InvoiceLine.jsonl": "INVOICE",
		"fhir/Patient.ndjson": "PATIENT", "fhir/Condition.ndjson": "PATIENT", "fhir/Immunization.ndjson": "PATIENT", "fhir/AllergyIntolerance.ndjson": "PATIENT",
	} {
		path := testenv.Data(t, file)
		draft := stack.Must(t, "catalog", "draft", "--source", "drafted", "--entity", entity, "--sample", path, "--get", "/records/{id}")
		acceptDraft(t, s, draft)
		preview := stack.Must(t, "preview", s.Dir, "--source", "drafted", "--entity", entity, "--json", path)
		if !strings.Contains(preview, `"ANSWERED"`) {
			t.Fatalf("%s: %.500s", file, preview)
		}
		checked := map[string]bool{}
		var walk func(keys string, value any)
		walk = func(keys string, value any) {
			switch value := value.(type) {
			case map[string]any:
				for key, member := range value {
					walk(keys+"."+key, member)
				}
			case []any:
				for _, element := range value {
					walk(keys, element)
				}
			case string:
				if len(value) < 4 || checked[keys+value] || vocabulary.MatchString(value) {
					return
				}
				if checked[keys+value] = true; strings.Contains(draft, value) || personal.MatchString(keys) && strings.Contains(preview, `"`+value+`"`) {
					t.Errorf("%s: %s, %q, is in the draft or the preview", file, keys, value)
				}
			}
		}
		data, err := os.ReadFile(path)
		stack.Check(t, err)
		for line := range strings.Lines(string(data)) {
			var record any
			stack.Check(t, json.Unmarshal([]byte(line), &record))
			walk("", record)
		}
	}
}

func TestADraftOfATableIsServed(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	database := testenv.Postgres(t)
	testenv.Exec(t, database, `
		CREATE SCHEMA "Sales"; CREATE TYPE progress AS ENUM ('open', 'closed'); CREATE DOMAIN progresses AS progress[];
		CREATE TABLE people (id text PRIMARY KEY, full_name text, email text);
		CREATE TABLE "Sales"."Orders" (no serial PRIMARY KEY, gone int, buyer text REFERENCES people, history progresses, x1 text, placed timestamptz,
			total numeric, extra jsonb, origin inet, "it's; a ""$2"" name" boolean);
		ALTER TABLE "Sales"."Orders" DROP gone; COMMENT ON COLUMN "Sales"."Orders".x1 IS 'Passport of Brackwater';
		CREATE VIEW totals AS SELECT total FROM "Sales"."Orders";
		INSERT INTO people VALUES ('`+personID+`', '`+personName+`', '`+personEmail+`');
		INSERT INTO "Sales"."Orders" VALUES (1, '`+personID+`', '{open}', 'X99', now(), 12.5, '{"by": "Ottoline"}', '10.9.8.7', true)`)
	s := stack.New(t)
	s.Env = []string{"DRAFT_URL=" + database, "ORDERS_URL=" + database}
	s.Write("dsn", database+"\r\n")
	drafting := func(source, table string, flags ...string) stack.Output {
		cmd := stack.Command(t, "dataprism", append([]string{"catalog", "draft", "--source", source, "--entity", "PERSON", "--table", table}, flags...)...)
		cmd.Env = append(cmd.Env, s.Env...)
		return stack.Finish(t, cmd)
	}
	orders := drafting("orders", "Sales.Orders", "--postgres-file", s.Path("dsn"))
	for _, want := range []string{
		`WHERE "buyer" = $1`, `{id: ORDER} because it is the primary key`, `buyer: {todo: "{ref: PERSON, owner: true}`, `history: {todo: "{safe:`,
		`x1: {todo: "{class: GOVERNMENT_IDENTIFIER}`, `placed: {todo: "{class: PII, namespace: DATE}`, `extra: {todo: "{drop:`,
	} {
		if !strings.Contains(orders.Stdout, want) || strings.Contains(orders.Stdout+orders.Stderr, "127.0.0.1") || strings.Contains(orders.Stdout, "Brackwater") {
			t.Errorf("want %s in: %+v", want, orders)
		}
	}
	acceptDraft(t, s, orders.Stdout)
	stack.Check(t, os.Rename(s.Path("catalog/drafted.yaml"), s.Path("catalog/orders.yaml")))
	acceptDraft(t, s, drafting("people", "PEOPLE", "--postgres-env", "DRAFT_URL").Stdout)

	reply := wantAnswer(t, s.Up().Connect(stack.Who{}).Get("PERSON", personID))
	if strings.Count(reply.Text, `"ANSWERED"`) != 2 || !strings.Contains(reply.Text, `"history":["open"]`) {
		t.Error(reply.Text)
	}
	stack.Evidence{"answer": reply.Text}.Lacks(t, append(planted, "10.9.8.7")...)

	s.Env = append(s.Env,
		"WRONG_URL="+regexp.MustCompile(`://[^@]*@`).ReplaceAllString(database, "://Ottoline:Brackwater@"),
		"BROKEN_URL=postgres://Ottoline:Brackwater@127.0.0.1:port/x")
	for want, out := range map[string]stack.Output{
		"no such table": drafting("x", "people; DROP TABLE people", "--postgres-env", "DRAFT_URL"),
		"pass --key":    drafting("x", "totals", "--postgres-env", "DRAFT_URL"),
		"refused the":   drafting("x", "people", "--postgres-env", "WRONG_URL"),
		"must be a URL": drafting("x", "people", "--postgres-env", "BROKEN_URL"),
	} {
		if out.Status == 0 || out.Stdout != "" || !strings.Contains(out.Stderr, want) || strings.Contains(out.Stderr, "Ottoline") || strings.Contains(out.Stderr, "Brackwater") {
			t.Errorf("want %q: %+v", want, out)
		}
	}
}

func TestADraftWithItsProposalsFollowsASharedValue(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	database := testenv.Postgres(t)
	testenv.Exec(t, database, `
		CREATE TABLE payments (id int PRIMARY KEY, customer_id int, status text CHECK (status IN ('held', 'settled')), device_id text, ip inet, session_id text);
		INSERT INTO payments VALUES (1, 1, 'held', 'dev-7f3a91', '10.9.8.7', 'sess-55aa01'), (2, 2, 'held', 'dev-7f3a91', '10.9.8.6', 'sess-55aa02'),
			(3, 3, 'settled', 'dev-7f3a91', '10.9.8.7', 'sess-55aa03'), (4, 4, 'held', 'dev-0c44e2', '10.9.8.5', 'sess-55aa04')`)
	s := stack.New(t)
	s.Env = []string{"PAYMENTS_URL=" + database}
	s.Write("dsn", database)
	s.Write("catalog/payments.yaml", stack.Must(t, "catalog", "draft", "--source", "payments", "--entity", "PAYMENT", "--table", "payments", "--postgres-file", s.Path("dsn")))
	stack.Must(t, "catalog", "review", s.Dir, "--accept-protective", "--accept-proposals", "--rule", "status=safe two fixed words")
	stack.Must(t, "catalog", "check", s.Dir, "--strict")

	client := s.Up().Connect(stack.Who{})
	first := wantAnswer(t, client.Get("PAYMENT", "1"))
	link := first.Links[first.Subject].SubjectID
	for field, want := range map[string]int{"device_id": 3, "ip": 2, "session_id": 1} {
		filters := []stack.Args{{"field": field, "op": "same_as", "value": link}}
		reply := wantAnswer(t, client.Call("search_entity_data", stack.Args{"entityType": "PAYMENT", "filters": filters}))
		for _, prefix := range []string{`"DEVICE-`, `"IP_ADDRESS-`, `"SESSION-`} {
			if strings.Count(reply.Text, prefix) != want {
				t.Errorf("%s: want %d of %s in %s", field, want, prefix, reply.Text)
			}
		}
		stack.Evidence{"answer": reply.Text}.Lacks(t, "dev-7f3a91", "10.9.8.7", "sess-55aa01")
	}
}

func TestAnInterruptedReviewKeepsItsAnswers(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	s.Write("reply.json", person)
	s.Write("catalog/people.yaml", stack.Must(t, "catalog", "draft", "--source", "people", "--entity", "PERSON", "--sample", s.Path("reply.json")))
	review := stack.Command(t, "dataprism", "catalog", "review", s.Dir)
	answers, err := review.StdinPipe()
	stack.Check(t, err)
	questions, err := review.StderrPipe()
	stack.Check(t, err)
	stack.Check(t, review.Start())
	_, err = answers.Write([]byte("\ndrop\n"))
	stack.Check(t, err)
	for lines := bufio.NewScanner(questions); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "[3/4]") {
			stack.Check(t, review.Process.Signal(os.Interrupt))
		}
	}
	_ = review.Wait() // its status is checked below
	if saved := s.Read("catalog/people.yaml"); review.ProcessState.ExitCode() != 1 || !strings.Contains(saved, "name: {drop:") || strings.Count(saved, "{todo:") != 2 {
		t.Errorf("%v\n%s", review.ProcessState, saved)
	}
}

func TestTheDraftingPageWorksAsWritten(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "drafting.md"))
	stack.Check(t, err)
	product := stack.Command(t, "dataprism")
	shell := exec.Command("sh", "-ec", string(regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]))
	shell.Dir, shell.Env = product.Dir, append(product.Env, "PATH="+filepath.Dir(product.Path)+":"+os.Getenv("PATH"))
	if out := stack.Finish(t, shell); out.Status != 0 || !strings.Contains(out.Stdout, `"status": "open"`) || strings.Contains(out.Stdout, "Brennan") {
		t.Errorf("%+v", out)
	}
}
