package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// scanPolicy leaves every limit at its default.
	scanPolicy = `version: 1
purposes: [fraud]
roles:
  analyst: {tools: [aggregate_entity_data], sources: ["*"], scope: case, purpose: fraud, profile: fraud, show_source_names: true}
profiles:
  fraud: {buckets: {FINANCIAL_VALUE: {steps: [1, 2, 5]}}}
`
	byDevice = `{"entityType": "PAYMENT", "sources": [%q], "groupBy": ["device_id"],
 "measures": ["count", "count_distinct(payer_id)", "sum(amount)"],
 "orderBy": [{"field": "count", "direction": "desc"}], "limit": %d}`
	shownGroups = 20
	scanRuns    = 5
)

// measureScan times an aggregate over two tables, one ten times the other.
func measureScan(ctx context.Context, s *site) (rows []row, err error) {
	server := os.Getenv("POSTGRES_URL")
	if server == "" {
		return []row{{measure: "Aggregate over PostgreSQL", ours: "not measured: POSTGRES_URL names no server"}}, nil
	}
	db, err := createDatabase(ctx, server)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.drop()) }()

	tables := []payments{{db, 20_000}, {db, 200_000}}
	files := map[string][]byte{"policy.yaml": []byte(scanPolicy)}
	for _, table := range tables {
		if err := table.fill(ctx); err != nil {
			return nil, err
		}
		files["catalog/"+table.name()+".yaml"] = table.catalogFile()
	}
	if err := s.upWith(ctx, files, "PAYMENTS_URL="+db.url); err != nil {
		return nil, err
	}

	var ours [2]sample
	for i, table := range tables {
		both, err := compareScans(ctx, s, table)
		if err != nil {
			return nil, err
		}
		ours[i] = both[0]
		rows = append(rows, p50s(fmt.Sprintf("Aggregate over %d,000 PostgreSQL rows", table.rows/1000), "reading JSON", both))
	}
	peak, err := peakMB.of(s.PIDs)
	if err != nil {
		return nil, err
	}
	var peaks []string
	for _, name := range slices.Sorted(maps.Keys(peak)) {
		peaks = append(peaks, fmt.Sprintf("%s %.0f", name, peak[name]))
	}
	rows = append(rows,
		p50s("Ten times the rows: time", "for 20,000", [2]sample{ours[1], ours[0]}),
		row{measure: "Resident memory at its peak in aggregates, in MB", ours: strings.Join(peaks, ", ")},
	)
	return rows, s.audited(ctx)
}

// compareScans lets the product and the baseline take turns, and returns the median time of each.
func compareScans(ctx context.Context, s *site, table payments) (both [2]sample, err error) {
	want, err := table.totals(ctx)
	if err != nil {
		return both, err
	}
	client := newHTTPClient()
	arguments := fmt.Sprintf(byDevice, table.name(), shownGroups)
	var ours, baseline []time.Duration
	for run := range 1 + scanRuns {
		token := s.tokens[run][0] // a case of its own, so that no run uses an earlier one's pseudonyms
		began := time.Now()
		reply, err := callTool(ctx, client, s.MCP, token, "aggregate_entity_data", arguments)
		ours = append(ours, time.Since(began))
		if err != nil {
			return both, err
		}
		if !isRightAggregate(reply, table, want) {
			return both, fmt.Errorf("a wrong answer: %.900s", reply)
		}
		s.answers.Add(1)

		began = time.Now()
		if err := table.readAsJSON(ctx); err != nil {
			return both, err
		}
		baseline = append(baseline, time.Since(began))
	}
	// The first run warms up.
	return [2]sample{{p50: median(ours[1:])}, {p50: median(baseline[1:])}}, nil
}

type aggregateReply struct {
	Result struct {
		StructuredContent struct {
			Sources map[string]struct {
				Total, TotalGroups int
				Groups             []struct {
					Device string                      `json:"device_id"`
					Count  int                         `json:"count"`
					Payers int                         `json:"count_distinct(payer_id)"`
					Sum    struct{ Low, High float64 } `json:"sum(amount)"`
				}
			}
		}
	}
}

// isRightAggregate compares an answer with SQL's groups. A token does not say which device it
// stands for, so each group has to have the count of its rank, and the figures of one of SQL's.
func isRightAggregate(reply []byte, table payments, want []deviceTotals) bool {
	var decoded aggregateReply
	if json.Unmarshal(reply, &decoded) != nil {
		return false
	}
	answer := decoded.Result.StructuredContent.Sources[table.name()]
	if answer.Total != table.rows || answer.TotalGroups != len(want) || len(answer.Groups) != shownGroups {
		return false
	}
	for rank, group := range answer.Groups {
		got := deviceTotals{Count: group.Count, Payers: group.Payers, Low: group.Sum.Low, High: group.Sum.High}
		isToken := strings.HasPrefix(group.Device, "DEVICE-")
		if !isToken || got.Count != want[rank].Count || !slices.Contains(want, got) {
			return false
		}
	}
	return true
}
