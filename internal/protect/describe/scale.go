package describe

import "github.com/dataprism-go/dataprism/internal/model/policy"

// scale says how a field is bucketed, and so which edges it takes. At most one member is set.
type scale struct {
	Edges []string `json:"edges,omitempty"`
	Years int      `json:"yearsPerBucket,omitzero"`
	Steps []string `json:"steps,omitempty"`
	Unit  string   `json:"unit,omitempty"`
	Ages  []string `json:"ages,omitempty"`
}

func scaleOf(buckets policy.Buckets) scale {
	return scale{
		Edges: textsOf(buckets.Edges),
		Years: buckets.Years,
		Steps: textsOf(buckets.Steps),
		Unit:  buckets.Unit.String(),
		Ages:  textsOf(buckets.Ages),
	}
}

func textsOf(edges []policy.Edge) []string {
	var texts []string
	for _, edge := range edges {
		texts = append(texts, edge.Text)
	}
	return texts
}
