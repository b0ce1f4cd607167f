package admission

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

func TestPrivacyTakesWhatTheSchemasState(t *testing.T) {
	limits := map[string]int64{}
	for _, a := range argumentsIn(&privacyv1.Arguments{}) {
		limits[a.name] = a.maxSize
	}
	if want := (&privacyv1.Arguments{}).ProtoReflect().Descriptor().Fields().Len(); len(limits) != want {
		t.Errorf("%d of %d arguments are checked", len(limits), want)
	}
	for _, spec := range tool.All() {
		var schema struct {
			Properties map[string]struct{ MaxItems, Maximum int64 }
		}
		if err := json.Unmarshal([]byte(spec.InputSchema), &schema); err != nil {
			t.Fatal(err)
		}
		if stated := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(stated, distinct(argumentsOf[spec.View])) {
			t.Errorf("%s states %v, and privacy takes %v", spec.Name, stated, argumentsOf[spec.View])
		}
		for name, property := range schema.Properties {
			if stated := max(property.MaxItems, property.Maximum); stated != limits[name] {
				t.Errorf("%s: %s is limited to %d, and in privacy to %d", spec.Name, name, stated, limits[name])
			}
		}
	}
}

func TestArgumentsOfTheWrongShapeAreRefusedAtNoCost(t *testing.T) {
	const paid = `filters {field: "status" op: "eq" values: "paid"} `
	cases := []struct {
		role      string
		tool      tool.Name
		arguments string
		mistake   refusal.Mistake
		argument  string
	}{
		{"auditor", tool.CompareEntitySources, `subject_id: "1" ` + paid, refusal.UnknownArgument, "filters"},
		{"analyst", tool.GetEntityContext, `subject_id: "1" order_by {field: "fee"}`, refusal.UnknownArgument, "orderBy"},
		{"analyst", tool.SearchEntityData, `measures: "count"`, refusal.UnknownArgument, "measures"},
		{"analyst", tool.SearchEntityData, `subject_id: "1"`, refusal.UnknownArgument, "subjectId"},
		{"analyst", tool.AggregateEntityData, `measures: "count" cursor: "c"`, refusal.UnknownArgument, "cursor"},
		{"analyst", tool.DescribeEntityModel, `omit_links: true`, refusal.UnknownArgument, "links"},
		{"analyst", tool.SearchEntityData, `limit: 201`, refusal.WrongShape, "limit"},
		{"analyst", tool.SearchEntityData, `limit: -1`, refusal.WrongShape, "limit"},
		{"analyst", tool.SearchEntityData, strings.Repeat(paid, 9), refusal.WrongShape, "filters"},
		{"analyst", tool.SearchEntityData, strings.Repeat(`fields: "fee" `, 101), refusal.WrongShape, "fields"},
		{"analyst", tool.SearchEntityData, `filters {field: "status" op: "in" ` + strings.Repeat(`values: "a" `, 51) + `}`, refusal.WrongShape, "filters[0].value"},
		{"analyst", tool.SearchEntityData, `fields: "` + strings.Repeat("a", maxArgumentBytes) + `"`, refusal.WrongShape, ""},
	}
	for i, c := range cases {
		w := newScanWorld(t, "")
		_, err := w.gate.Admit(t.Context(), w.payments(c.role, c.tool, c.arguments), w.now, func(*Decision) {})
		if advice := refusal.AdviceIn(err); advice.Mistake != c.mistake || advice.Argument != c.argument {
			t.Errorf("case %d: got %v", i, err)
		}
		if spent := w.state.spent(); spent > 0 {
			t.Errorf("case %d cost %d", i, spent)
		}
	}
}

func TestTheLargestArgumentsAreAdmitted(t *testing.T) {
	w := newScanWorld(t, "")
	filter := `filters {field: "status" op: "in" ` + strings.Repeat(`values: "`+strings.Repeat("a", 1024)+`" `, 50) + `} `
	w.want(admitted, w.payments("analyst", tool.SearchEntityData, strings.Repeat(filter, 8)+"limit: 200"))
}

func TestAnArgumentFromALaterGatewayIsRefused(t *testing.T) {
	later := protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)
	w := newWorld(t, "")

	atTop := search("analyst", "plan", "eq", "gold")
	atTop.GetArguments().ProtoReflect().SetUnknown(later)
	w.want(refusal.InvalidArgument, atTop)

	inFilter := search("analyst", "plan", "eq", "gold")
	inFilter.GetArguments().GetFilters()[0].ProtoReflect().SetUnknown(later)
	w.want(refusal.InvalidArgument, inFilter)
}

func TestAnAggregateCanOmitLinks(t *testing.T) {
	args := &privacyv1.Arguments{Measures: []string{"count"}, OmitLinks: true}
	if err := checkShape(tool.AggregateEntityData.Spec(), args); err != nil {
		t.Error(err)
	}
}
