package shop

import (
	"fmt"
	"io"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

const rawWidth, shownWidth = 36, 44

// sources says where each source has its first record about the tour's customer.
var sources = []struct {
	name, request string
	records       []string
}{
	{"crm", "/customers/1001", nil},
	{"billing", "/customers/1001/invoices", []string{"items"}},
	{"orders", "/orders?customer=1001", nil},
}

func heading(out io.Writer, text string) { fmt.Fprintf(out, "\n%s\n\n", text) }

func printRecords(out io.Writer, a answer) error {
	row(out, "", "", "WHAT THE SOURCE HOLDS", "WHAT THE AGENT GETS")
	for _, source := range sources {
		replies, err := repliesOf(source.name)
		if err != nil {
			return err
		}
		raw, err := jsontree.Parse(replies[source.request])
		if err != nil || len(a.Sources[source.name].Records) == 0 {
			return fmt.Errorf("%s gave no record", source.name)
		}
		shown, err := jsontree.Parse(a.Sources[source.name].Records[0])
		if err != nil {
			return err
		}
		label := source.name
		for record := range raw.At(source.records) {
			printFields(out, &label, nil, record, shown)
		}
	}
	return nil
}

func printFields(out io.Writer, label *string, path []string, raw, shown *jsontree.Node) {
	if raw.Kind == jsontree.Object {
		for i := range raw.Children {
			printFields(out, label, append(path, raw.Children[i].Key), &raw.Children[i], shown)
		}
		return
	}
	became := "(left out)"
	for value := range shown.At(path) {
		became = value.Text
	}
	row(out, *label, strings.Join(path, "."), raw.Text, became)
	*label = ""
}

func row(out io.Writer, source, field, raw, shown string) {
	left, right := wrap(raw, rawWidth), wrap(shown, shownWidth)
	for i := range max(len(left), len(right)) {
		left, right = append(left, ""), append(right, "")
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("   %-8s %-13s %-*s %s", source, field, rawWidth, left[i], right[i]), " "))
		source, field = "", ""
	}
}

func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func printFindings(out io.Writer, a answer) {
	for _, f := range a.Findings {
		var groups []string
		for _, group := range f.Groups {
			groups = append(groups, strings.Join(group, " and "))
		}
		if len(groups) == 0 {
			for source, fields := range f.Fields {
				groups = append(groups, source+"."+strings.Join(fields, ", "))
			}
		}
		fmt.Fprintf(out, "   %-30s %-12s %s\n", f.Kind, f.Namespace, strings.Join(groups, " against "))
	}
}
