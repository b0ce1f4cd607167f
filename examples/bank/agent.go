package bank

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/command/dev/demo"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// agent makes the tour's calls, and counts what it reads.
type agent struct {
	deployment       *demo.Deployment
	calls, bytesRead int
}

// call is the arguments of a search or an aggregate.
type call struct {
	EntityType string      `json:"entityType"`
	Filters    []condition `json:"filters,omitempty"`
	Fields     []string    `json:"fields,omitempty"`
	GroupBy    []string    `json:"groupBy,omitempty"`
	Measures   []string    `json:"measures,omitempty"`
	Having     []threshold `json:"having,omitempty"`
	OrderBy    []order     `json:"orderBy,omitempty"`
}

type condition struct {
	Field  string   `json:"field"`
	Op     string   `json:"op"`
	Values []string `json:"value"`
}

type threshold struct {
	Measure string `json:"field"`
	Op      string `json:"op"`
	Value   int    `json:"value"`
}

type order struct {
	Field     string `json:"field"`
	Direction string `json:"direction"`
}

type answer struct {
	Sources map[string]struct {
		Status    string  `json:"status"`
		Truncated bool    `json:"truncated"`
		Groups    []group `json:"groups"`
		Records   []struct {
			ID         string `json:"id"`
			Name       string `json:"name"`
			CustomerID string `json:"customer_id"`
			PayoutIBAN string `json:"payout_iban"`
		} `json:"records"`
	} `json:"sources"`
	Links map[string]struct {
		SubjectID string `json:"subjectId"`
	} `json:"links"`
}

func (a answer) groups() []group { return a.Sources["payments"].Groups }

// allMeasures are those that a group prints.
var allMeasures = []string{"count_distinct(customer_id)", "count", "sum(amount)"}

// group is a group of payments.
type group struct {
	DeviceID   string `json:"device_id"`
	CustomerID string `json:"customer_id"`
	Customers  int    `json:"count_distinct(customer_id)"`
	Payments   int    `json:"count"`
	Sum        struct {
		Low      float64 `json:"low"`
		High     float64 `json:"high"`
		Estimate float64 `json:"estimate"`
	} `json:"sum(amount)"`
}

func (g group) String() string {
	return fmt.Sprintf("%d customers, %d payments, about £%.0f (£%.0f to £%.0f)", g.Customers, g.Payments, g.Sum.Estimate, g.Sum.Low, g.Sum.High)
}

// aggregatePayments returns an answer that has at least one group.
func (a *agent) aggregatePayments(ctx context.Context, arguments call) (answer, error) {
	arguments.EntityType = "PAYMENT"
	found, err := a.ask(ctx, tool.AggregateEntityData, arguments)
	if err != nil {
		return answer{}, err
	}
	if len(found.groups()) == 0 {
		return answer{}, errors.New("no payment matches a step of the tour")
	}
	return found, nil
}

// namesOf maps the pseudonyms of some linked customers to their stand-in names.
func (a *agent) namesOf(ctx context.Context, links []string) (map[string]string, error) {
	arguments := call{EntityType: "CUSTOMER", Filters: []condition{{"id", "in", links}}, Fields: []string{"id", "name"}}
	found, err := a.ask(ctx, tool.SearchEntityData, arguments)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, customer := range found.Sources["crm"].Records {
		names[customer.ID] = customer.Name
	}
	return names, nil
}

// ask returns an answer that is whole.
func (a *agent) ask(ctx context.Context, name tool.Name, arguments call) (answer, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return answer{}, err
	}
	reply, err := a.deployment.Call(ctx, demo.Case, name, encoded)
	if err != nil {
		return answer{}, err
	}
	if reply.Refused {
		return answer{}, errors.New(reply.Text)
	}
	a.calls++
	a.bytesRead += len(reply.Text)
	var found answer
	if err := json.Unmarshal([]byte(reply.Text), &found); err != nil {
		return answer{}, err
	}
	for source, part := range found.Sources {
		if part.Status != "ANSWERED" || part.Truncated {
			return answer{}, fmt.Errorf("the source %s gave no whole answer; its status is %s", source, part.Status)
		}
	}
	return found, nil
}
