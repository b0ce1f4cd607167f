package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	connectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/connector/v1"
)

var errUnreadable = status.Error(codes.Internal, "the file cannot be read as CSV")

var operators = []connectorv1.Operator{
	connectorv1.Operator_OPERATOR_EQ, connectorv1.Operator_OPERATOR_IN, connectorv1.Operator_OPERATOR_CONTAINS,
}

// table serves a file whose first row names its columns. An entity's get is the
// column that holds the id, and a search can use eq, in and contains.
type table struct {
	connectorv1.UnimplementedConnectorServiceServer
	path string
}

// Fetch reads the file afresh, so its rows come in the file's order.
func (t *table) Fetch(req *connectorv1.FetchRequest, stream connectorv1.ConnectorService_FetchServer) error {
	file, err := os.Open(t.path)
	if err != nil {
		return errUnreadable
	}
	defer file.Close()
	rows := csv.NewReader(file)
	columns, err := rows.Read()
	if err != nil {
		return errUnreadable
	}
	columns[0] = strings.TrimPrefix(columns[0], "\uFEFF") // spreadsheets write a byte-order mark
	conditions, err := conditionsOf(req, columns)
	if err != nil {
		return err
	}
	for sent := int64(0); sent < req.GetMaxRecords(); {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return errUnreadable
		} else if err := stream.Context().Err(); err != nil {
			return status.FromContextError(err).Err()
		}
		record := map[string]string{}
		for i, column := range columns {
			record[column] = row[i]
		}
		isUnmet := func(c *connectorv1.Condition) bool { return !meets(record[c.GetField()], c) }
		if slices.ContainsFunc(conditions, isUnmet) {
			continue
		}
		if keys := req.GetKeys(); len(keys) > 0 {
			maps.DeleteFunc(record, func(column, _ string) bool { return !slices.Contains(keys, column) })
		}
		text, err := json.Marshal(record)
		if err != nil {
			return errUnreadable
		}
		if err := stream.Send(&connectorv1.FetchResponse{Records: [][]byte{text}}); err != nil {
			return err
		}
		sent++
	}
	return nil
}

func conditionsOf(req *connectorv1.FetchRequest, columns []string) ([]*connectorv1.Condition, error) {
	conditions := req.GetSearch().GetConditions()
	if req.GetSearch() == nil {
		conditions = append(conditions, &connectorv1.Condition{Field: req.GetOperation(), Operator: connectorv1.Operator_OPERATOR_EQ, Values: []string{req.GetId()}})
	}
	for _, c := range conditions {
		if !slices.Contains(columns, c.GetField()) {
			return nil, status.Error(codes.FailedPrecondition, "the catalogue names a column that the file lacks")
		}
		if !slices.Contains(operators, c.GetOperator()) {
			return nil, status.Error(codes.InvalidArgument, "only eq, in and contains are supported")
		}
	}
	return conditions, nil
}

// meets reports whether a cell meets a condition. For contains it also takes a word
// within a longer one, which does no harm: Data Prism tests each record again.
func meets(cell string, c *connectorv1.Condition) bool {
	if c.GetOperator() != connectorv1.Operator_OPERATOR_CONTAINS {
		return slices.Contains(c.GetValues(), cell)
	}
	cell = strings.ToLower(cell)
	term := strings.ToLower(strings.Join(c.GetValues(), " "))
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	isMissing := func(word string) bool { return !strings.Contains(cell, word) }
	return !slices.ContainsFunc(strings.FieldsFunc(term, isBreak), isMissing)
}
