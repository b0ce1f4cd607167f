package reviewpage

import "github.com/dataprism-go/dataprism/internal/command/catalog/exposure"

// desk is what people can reveal and look up.
type desk struct {
	Warning        string
	Namespaces     []string
	SubjectsPerDay int64
	Entities       []deskEntity
}

// deskEntity is one entity of the desk's sources.
type deskEntity struct {
	Source, Type string
	// Fields are those whose real values can be revealed, and Filters those that a lookup takes.
	Fields, Filters []string
}

// deskOf returns nil for a policy without a desk.
func deskOf(setup exposure.Setup) *desk {
	stated := setup.Policy.Desk
	if stated == nil {
		return nil
	}
	d := &desk{Warning: exposure.WhatTheDeskShows, SubjectsPerDay: stated.SubjectsPerDay}
	for _, namespace := range stated.Namespaces {
		d.Namespaces = append(d.Namespaces, string(namespace))
	}
	view := exposure.DeskView(setup)
	for _, entity := range stated.Entities(setup.Catalog) {
		shown := deskEntity{Source: entity.Source.Name, Type: string(entity.Type)}
		for _, rule := range entity.Rules {
			if stated.Lists(rule) {
				shown.Fields = union(shown.Fields, rule.Path)
			}
		}
		for _, search := range view.Searches(entity) {
			shown.Filters = append(shown.Filters, search.Name)
		}
		d.Entities = append(d.Entities, shown)
	}
	return d
}
