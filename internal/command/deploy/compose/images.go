package compose

import "slices"

// image is one of those that deploy/compose/build.sh builds.
type image struct {
	name string
	// program is the path of the one program in it.
	program string
}

var (
	auditImage        = image{"dataprism-audit", "/dataprism"}
	busImage          = image{"dataprism-bus", "/dataprism"}
	gatewayImage      = image{"dataprism-gateway", "/dataprism"}
	orchestratorImage = image{"dataprism-orchestrator", "/dataprism"}
	privacyImage      = image{"dataprism-privacy", "/dataprism"}
	relayImage        = image{"dataprism-relay", "/dataprism"}
	securityImage     = image{"dataprism-reident", "/dataprism-reident"}
	// developmentImage holds the whole of dataprism, so it is given only to
	// the parts that a deployment with real data does not have.
	developmentImage = image{"dataprism", "/dataprism"}
)

func (i image) tagged(tag string) string { return i.name + ":" + tag }

// isPlugin reports whether the part runs an image that is not one of ours.
func (it *part) isPlugin() bool { return it.image == image{} }

// images lists those of our images that the plan runs.
func (p *plan) images(tag string) []string {
	var all []string
	for _, it := range p.parts {
		if !it.isPlugin() {
			all = append(all, it.image.tagged(tag))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
