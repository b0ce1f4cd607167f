package state

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

var everything = auditlog.Target{Kind: auditlog.TargetAll}

func TestATenantsPauseHoldsForThatTenantAlone(t *testing.T) {
	switches := Switches{Pauses: []Pause{
		{Target: auditlog.Target{Kind: auditlog.TargetAll, Tenant: "a"}},
		{Target: auditlog.Target{Kind: auditlog.TargetSource, Name: "crm", Tenant: "a"}},
		{Target: auditlog.Target{Kind: auditlog.TargetSource, Name: "billing", Tenant: "a"}},
		{Target: auditlog.Target{Kind: auditlog.TargetSource, Name: "billing"}},
	}}
	for tenant, want := range map[string][]string{"a": {"crm", "billing"}, "b": {"billing"}, "": {"billing"}} {
		if got := switches.Sources(tenant); !slices.Equal(got, want) {
			t.Errorf("the paused sources of %q are %v", tenant, got)
		}
		if got := switches.Covers(tenant, everything); got != (tenant == "a") {
			t.Errorf("everything is paused for %q: %t", tenant, got)
		}
	}
}

func TestAPauseWithoutATenantHoldsForEveryTenant(t *testing.T) {
	const released = `{"v":1,"value":{"pauses":[{"target":{"kind":"all"},` +
		`"by":{"tenant":"a","principal":"bo"},"since":"2026-01-31T10:00:00Z","note":"why"}],"closures":3}}`
	var switches Switches
	if err := decode([]byte(released), &switches); err != nil {
		t.Fatal(err)
	}
	if !switches.Covers("b", everything) {
		t.Error("the pause was narrowed to its author's tenant")
	}
	stored, err := json.Marshal(document{Version: version, Value: switches})
	if err != nil || string(stored) != released {
		t.Errorf("it is stored again as %s: %v", stored, err)
	}
}

func TestAReplicaThatKnowsNoTenantsStillObeysATenantsPause(t *testing.T) {
	switches := Switches{Pauses: []Pause{{Target: auditlog.Target{Kind: auditlog.TargetAll, Tenant: "a"}}}}
	stored, err := json.Marshal(document{Version: version, Value: switches})
	if err != nil {
		t.Fatal(err)
	}
	var released struct {
		V     int
		Value struct {
			Pauses []struct{ Target struct{ Kind, Name string } }
		}
	}
	if err := json.Unmarshal(stored, &released); err != nil {
		t.Fatal(err)
	}
	pauses := released.Value.Pauses
	if released.V != 1 || len(pauses) != 1 || pauses[0].Target.Kind != "all" || pauses[0].Target.Name != "" {
		t.Errorf("it reads %+v", released)
	}
}
