package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

// manualText is a page of the manual, or a part of one.
type manualText string

func readManual(t *testing.T, name string) manualText {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", name))
	stack.Check(t, err)
	return manualText(data)
}

// section returns what stands under a second-level heading.
func (m manualText) section(t *testing.T, heading string) manualText {
	t.Helper()
	_, rest, found := strings.Cut(string(m), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("the page has no section %q", heading)
	}
	text, _, _ := strings.Cut(rest, "\n## ")
	return manualText(text)
}

// block returns the first fenced block whose language and text begin so.
func (m manualText) block(t *testing.T, start string) string {
	t.Helper()
	at := strings.Index(string(m), "```"+start)
	if at < 0 {
		t.Fatalf("no block begins with %q", start)
	}
	_, rest, _ := strings.Cut(string(m[at:]), "\n")
	text, _, _ := strings.Cut(rest, "```")
	return text
}

// rows returns the cells of the table in the text, without their backticks.
func (m manualText) rows() (rows [][]string) {
	for line := range strings.Lines(string(m)) {
		if strings.HasPrefix(line, "| ") {
			rows = append(rows, strings.Split(strings.Trim(strings.ReplaceAll(line, "`", ""), "| \n"), " | "))
		}
	}
	return rows
}

// keyless rewrites a protected record without what depends on the key. It keeps
// which tags and stand-ins are equal, the days between dates, and every raw value.
func keyless(record map[string]string, raw string) map[string]string {
	standIn := regexp.MustCompile(`[A-Z][a-z]+( [A-Z][a-z]+)? \(`)
	keyed := regexp.MustCompile(`\b[0-9A-HJKMNP-TV-Z]{10}\b`)
	var seen []string
	number := func(text string) string {
		if strings.Contains(raw, text) {
			return text
		}
		if !slices.Contains(seen, text) {
			seen = append(seen, text)
		}
		return fmt.Sprintf("<%d>", slices.Index(seen, text))
	}
	var first time.Time
	out := map[string]string{}
	for _, field := range slices.Sorted(maps.Keys(record)) {
		value := record[field]
		if date, err := time.Parse(time.DateOnly, value); err == nil && !strings.Contains(raw, `"`+field+`": "`+value+`"`) {
			if first.IsZero() {
				first = date
			}
			value = fmt.Sprint("shifted, and after the first date by ", date.Sub(first))
		}
		out[field] = keyed.ReplaceAllStringFunc(standIn.ReplaceAllStringFunc(value, func(name string) string {
			return regexp.MustCompile(`\w+`).ReplaceAllStringFunc(name, number)
		}), number)
	}
	return out
}

func TestTheWorkedProfilesShowWhatPreviewPrints(t *testing.T) {
	t.Parallel()
	page := readManual(t, "policy.md")
	worked := page.section(t, "Worked profiles")
	s, raw := stack.New(t), worked.block(t, "json")
	s.Write("policy.yaml", page.block(t, "yaml"))
	s.Write("catalog/claims.yaml", worked.block(t, "yaml"))
	s.Write("reply.json", raw)
	stack.Must(t, "catalog", "check", s.Dir, "--strict")

	rows := worked.rows()
	if len(rows) < 2 || len(rows[0]) < 4 {
		t.Fatalf("want a table of the default and two worked profiles, got %v", rows)
	}
	for column := 1; column < len(rows[0]); column++ {
		shown, printed := map[string]string{}, map[string]string{}
		for _, row := range rows[1:] {
			if row[column] != "left out" {
				shown[row[0]] = row[column]
			}
		}
		var reply stack.Reply
		args := append([]string{"preview", s.Dir, "--source", "claims", "--entity", "MEMBER", s.Path("reply.json")}, strings.Fields(rows[0][column])...)
		stack.Check(t, json.Unmarshal([]byte(stack.Must(t, args...)), &reply))
		for field, value := range reply.Sources["claims"].Records[0] {
			printed[field] = fmt.Sprint(value)
		}
		if !maps.Equal(keyless(shown, raw), keyless(printed, raw)) {
			t.Errorf("%s\nthe page shows %v\npreview prints %v", rows[0][column], shown, printed)
		}
	}
}
