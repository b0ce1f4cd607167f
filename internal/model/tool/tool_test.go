package tool

import (
	"encoding/json"
	"testing"
)

func TestEveryToolIsCompleteAndBelowReidentification(t *testing.T) {
	for _, spec := range All() {
		if spec.Title == "" || spec.Description == "" || spec.Plan == 0 || spec.View == 0 {
			t.Errorf("%s lacks a title, description, plan or view", spec.Name)
		}
		if spec.Tier == "" || spec.Tier >= Reidentify {
			t.Errorf("%s has the tier %q", spec.Name, spec.Tier)
		}
		if !json.Valid([]byte(spec.InputSchema)) || !json.Valid([]byte(spec.OutputSchema)) {
			t.Errorf("a schema of %s is not JSON", spec.Name)
		}
		if spec.Name.Spec() != spec {
			t.Errorf("%s is in the table twice", spec.Name)
		}
	}
}

func TestAnUnknownToolGetsTheHighestTierAndNoPlan(t *testing.T) {
	spec := Name("export_everything").Spec()
	if spec.Tier != Reidentify || spec.Plan != 0 || spec.View != 0 {
		t.Errorf("got %+v", spec)
	}
	if err := new(Name).UnmarshalText([]byte("export_everything")); err == nil {
		t.Error("the name was accepted")
	}
}
