package remote

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dataprism-go/dataprism/services/reident/internal/api"
)

type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) *table { return &table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t *table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// rowsWithOptionalLast leaves the last column out if it is empty in every row. So a
// script that reads a table sees that column only once its deployment has a use for it.
func (t *table) rowsWithOptionalLast(header []string, rows [][]string) {
	width := len(header) - 1
	if slices.ContainsFunc(rows, func(row []string) bool { return row[len(row)-1] != "" }) {
		width++
	}
	t.row(header[:width]...)
	for _, row := range rows {
		t.row(row[:width]...)
	}
}

// printable quotes what another person typed if it could steer a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func when(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func showID(t *table, asked api.Asked)    { t.row(asked.ID) }
func showStatus(t *table, p api.Progress) { t.row(p.Status) }
