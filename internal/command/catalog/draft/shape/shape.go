// Package shape describes the fields of a source's records, whether that was
// learnt from a sample, an API description or a table. It holds no value of a
// record, other than the harmless words of a closed set.
package shape

// Form is a set of the JSON types that a field can have. Arrays are transparent,
// and null is none of them.
type Form uint8

// The forms.
const (
	String Form = 1 << iota
	Number
	Bool
	Object

	Scalar = String | Number | Bool
)

// Field is one member of an object, or a whole reply.
type Field struct {
	Name string
	Form Form
	// Repeated is set if the field can be an array.
	Repeated bool
	// Fields are an object's members.
	Fields []*Field
	// Members describes the values of an object whose keys are data. Such an object has no Fields.
	Members *Field
	// Opaque says why the field's content is not known, where there is a reason.
	Opaque string
	// Remark is for whoever reads the draft.
	Remark string

	// Title is the name of the field's schema or table.
	Title string
	// Aliases are the names of all the schemas that it refers to, however indirectly.
	Aliases []string
	// Description is read for evidence and never written out, as it can hold examples.
	Description string
	// Comment is the field's own description. Whoever wrote it is not trusted.
	Comment string
	// Declared is what the field's format or column type says that it holds.
	Declared Mark
	// Enumerated is set if the field is declared to take only listed values.
	Enumerated bool
	// Listed holds those values, if all are known. For a sample it holds what looks like a closed set of harmless words.
	Listed []string
	// Indexed is set if an index of a table starts with the column.
	Indexed bool
	// Primary is set on a table's key, and References names what a foreign key points at.
	Primary    bool
	References string
	// Values sums up the values that were seen: a sample's, or an enumeration and its examples.
	Values Values
	// OwnersRule is the rule that the API's owners wrote, as YAML.
	OwnersRule string
}

// Field returns the member of that name, or nil.
func (f *Field) Field(name string) *Field {
	for _, member := range f.Fields {
		if member.Name == name {
			return member
		}
	}
	return nil
}

// Nested reports whether the field is always an object, with members that are known.
func (f *Field) Nested() bool { return f.Form == Object && f.Opaque == "" && len(f.Fields) > 0 }

// Records is what is known of one entity's records in one source.
type Records struct {
	Root *Field
	// Path is the keys that lead from a reply to its records.
	Path []string
	// ResourceType is set if the records are FHIR resources of one type.
	ResourceType string
	// Bundle is set if they come in a FHIR Bundle.
	Bundle bool
	// Mixed is set if resources of other types came with them.
	Mixed  bool
	Paging Paging
	// Remarks are for whoever reads the draft.
	Remarks []string
}

// Lookup is what the way of fetching says about the records.
type Lookup struct {
	// Key is the name of the parameter or column that takes the id.
	Key string
	// Collection is the source's own name for what the id names: users, in /users/{id}/orders.
	Collection string
	// Part names the records if they are not that thing itself: orders, in the same path.
	Part string
}
