package draft

import (
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/suggest"
	"github.com/dataprism-go/dataprism/internal/model/idform"
)

// ids writes the forms of the source's ids. Only the base URL that the user gave counts as
// the source's own, since one in a sample's references may be another server's.
func (p *page) ids(forms []suggest.IDForm) {
	if len(forms) == 0 {
		return
	}
	base, hasBase := idform.ParseBaseURL(p.baseURL)
	p.line(0, "ids: # every spelling of one of these ids gets the same pseudonym")
	for _, form := range forms {
		name := ruletext.Quote(form.Type)
		switch {
		case form.Resource != "" && hasBase:
			p.line(1, "%s: {fhir: {resource: %s, base_urls: [%s]}}", name, form.Resource, ruletext.Quote(base))
		case form.Resource != "":
			p.line(1, "%s: {fhir: {resource: %s}} # add base_urls if references to this server can be absolute", name, form.Resource)
		case form.Send != "":
			p.line(1, "%s: {form: %s, send: %s}", name, form.Kind, form.Send)
		default:
			p.line(1, "%s: {form: %s}", name, form.Kind)
		}
	}
}
