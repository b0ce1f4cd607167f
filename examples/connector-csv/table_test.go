package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	connectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/connector/v1"
)

// collector is a stream that keeps the records.
type collector struct {
	connectorv1.ConnectorService_FetchServer
	records []string
}

func (*collector) Context() context.Context { return context.Background() }

func (c *collector) Send(res *connectorv1.FetchResponse) error {
	for _, record := range res.GetRecords() {
		c.records = append(c.records, string(record))
	}
	return nil
}

func TestScan(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte("id,note\n1,The FEE was late\n2,late\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	lateFee := &connectorv1.Condition{Field: "note", Operator: connectorv1.Operator_OPERATOR_CONTAINS, Values: []string{"late fee"}}
	for _, c := range []struct {
		conditions []*connectorv1.Condition
		want       []string
	}{
		{nil, []string{`{"id":"1"}`, `{"id":"2"}`}},
		{[]*connectorv1.Condition{lateFee}, []string{`{"id":"1"}`}},
	} {
		search := &connectorv1.FetchRequest_Search{Search: &connectorv1.Search{Conditions: c.conditions}}
		stream := &collector{}
		err := (&table{path: path}).Fetch(&connectorv1.FetchRequest{Question: search, MaxRecords: 9, Keys: []string{"id", "gone"}}, stream)
		if err != nil || !slices.Equal(stream.records, c.want) {
			t.Errorf("got %q and %v, want %q", stream.records, err, c.want)
		}
	}
}
