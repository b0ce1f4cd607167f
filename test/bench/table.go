package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"
)

type row struct {
	measure, ours, baseline string
	// ratio is ours over the baseline's. A row with no baseline has none.
	ratio float64
}

func rates(measure, against string, both [2]sample) row {
	return row{measure, fmt.Sprintf("%.0f/s", both[0].perSecond), fmt.Sprintf("%.0f/s %s", both[1].perSecond, against), both[0].perSecond / both[1].perSecond}
}

func p50s(measure, against string, both [2]sample) row {
	return row{measure, milliseconds(both[0].p50), milliseconds(both[1].p50) + " " + against, both[0].p50.Seconds() / both[1].p50.Seconds()}
}

func milliseconds(d time.Duration) string {
	ms := d.Seconds() * 1000
	if ms >= 100 { // three significant digits would give 1000 an exponent
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.3g ms", ms)
}

// largest returns the row for the service with the most megabytes.
func largest(measure string, megabytes map[string]float64) row {
	names := slices.SortedFunc(maps.Keys(megabytes), func(a, b string) int { return int(1000 * (megabytes[b] - megabytes[a])) })
	return row{measure: measure, ours: fmt.Sprintf("%.0f MB, %s", megabytes[names[0]], names[0])}
}

// printTable writes Markdown that is aligned for a terminal too.
func printTable(out io.Writer, rows []row) error {
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	fmt.Fprint(w, "| Measure\t| Data Prism\t| Baseline\t| Ratio\t|\n| ---\t| ---\t| ---\t| ---\t|\n")
	for _, r := range rows {
		ratio := ""
		if r.baseline != "" {
			ratio = fmt.Sprintf("%.3g", r.ratio)
		}
		fmt.Fprintf(w, "| %s\t| %s\t| %s\t| %s\t|\n", r.measure, r.ours, r.baseline, ratio)
	}
	return w.Flush()
}
