package oauth

import (
	"testing"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

func stepUpOf(text string) (StepUp, yamlconf.Faults) {
	var s StepUp
	faults := yamlconf.Decode("config.yaml", []byte(text), &s)
	s.Check(&faults)
	return s, faults
}

func TestAStepUpIsMetOnlyByClaimsThatProveIt(t *testing.T) {
	const (
		recent = "max_age: 5m"
		strong = "acr: [mfa, '2']"
		both   = recent + "\n" + strong
	)
	now := time.Unix(1_800_000_000, 0)
	for _, c := range []struct {
		demand, claims string
		want           bool
	}{
		{recent, `{"auth_time": 1799999700}`, true},
		{recent, `{"auth_time": 1799999700.5}`, true},
		{recent, `{"auth_time": 1799999699}`, false},
		{recent, `{"auth_time": 1800000030}`, true},
		{recent, `{"auth_time": 1800000031}`, false},
		{recent, `{"auth_time": 1800000000000}`, false},
		{recent, `{"auth_time": 1e300}`, false},
		{recent, `{"auth_time": "1800000000"}`, false},
		{recent, `{"iat": 1800000000}`, false},
		{strong, `{"acr": "2"}`, true},
		{strong, `{"acr": "MFA"}`, false},
		{strong, `{"acr": ["mfa"]}`, false},
		{strong, `{}`, false},
		{both, `{"auth_time": 1800000000, "acr": "mfa"}`, true},
		{both, `{"auth_time": 1800000000}`, false},
		{both, `{"acr": "mfa"}`, false},
	} {
		demand, faults := stepUpOf(c.demand)
		if len(faults) > 0 {
			t.Fatal(faults)
		}
		caller := &privacyv1.Caller{}
		readSignIn(caller, must(jsontree.Parse([]byte(c.claims))))
		if got := demand.IsMetBy(caller, now); got != c.want {
			t.Errorf("%q with %s: got %t", c.demand, c.claims, got)
		}
	}
	if !(StepUp{}).IsMetBy(&privacyv1.Caller{}, now) {
		t.Error("no demand is not met")
	}
}

func TestAStepUpThatDemandsNothingOrBreaksTheHeaderIsAFault(t *testing.T) {
	for _, text := range []string{"{}", "acr: []", "max_age: 0s", "max_age: 500ms", "acr: ['']", "acr: [a b]", `acr: ['a"b']`, `acr: ["a\nb"]`} {
		if _, faults := stepUpOf(text); len(faults) == 0 {
			t.Errorf("%s is accepted", text)
		}
	}
}
