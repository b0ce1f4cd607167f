package refusal

// Mistake is one of the closed set of reasons for a refusal that a caller can act on.
// A model repeats a call whose refusal it does not understand, so each has a sentence of its own.
type Mistake string

// In the shape of the arguments.
const (
	NotAnObject     Mistake = "NOT_AN_OBJECT"
	UnknownArgument Mistake = "UNKNOWN_ARGUMENT"
	Missing         Mistake = "MISSING"
	WrongShape      Mistake = "WRONG_SHAPE"
)

// In what is asked for.
const (
	ToolNotListed   Mistake = "TOOL_NOT_LISTED"
	TypeNotReadable Mistake = "TYPE_NOT_READABLE"
	UnknownSource   Mistake = "UNKNOWN_SOURCE"
	CursorNotValid  Mistake = "CURSOR_NOT_VALID"
	IDLength        Mistake = "ID_LENGTH"
	IDMisread       Mistake = "ID_MISREAD"
	NoRealIDs       Mistake = "NO_REAL_IDS"
)

// In the use of links and stand-ins.
const (
	LinkAltered      Mistake = "LINK_ALTERED"
	LinkOfOtherType  Mistake = "LINK_OF_OTHER_TYPE"
	LinkLeadsNowhere Mistake = "LINK_LEADS_NOWHERE"
	PseudonymGiven   Mistake = "PSEUDONYM_GIVEN"
	TokenGiven       Mistake = "TOKEN_GIVEN"
	RedactionGiven   Mistake = "REDACTION_GIVEN"
	LinkForValue     Mistake = "LINK_FOR_VALUE"
	NotALink         Mistake = "NOT_A_LINK"
	LinkNotForFilter Mistake = "LINK_NOT_FOR_FILTER"
)

// In a search.
const (
	NotSearchable   Mistake = "NOT_SEARCHABLE"
	NoFilter        Mistake = "NO_FILTER"
	UnknownFilter   Mistake = "UNKNOWN_FILTER"
	FiltersApart    Mistake = "FILTERS_APART"
	FilterRequired  Mistake = "FILTER_REQUIRED"
	UnknownOperator Mistake = "UNKNOWN_OPERATOR"
	ValueCount      Mistake = "VALUE_COUNT"
	NotAnEdge       Mistake = "NOT_AN_EDGE"
	Wildcard        Mistake = "WILDCARD"
	UnsafeValue     Mistake = "UNSAFE_VALUE"
	NoHits          Mistake = "NO_HITS"
)

var mistakes = map[Mistake]struct {
	code     Code
	sentence string
}{
	NotAnObject:     {InvalidArgument, "Send the arguments as one JSON object."},
	UnknownArgument: {InvalidArgument, "The call has an argument that this tool does not take."},
	Missing:         {InvalidArgument, "This argument is required, and is missing or blank."},
	WrongShape:      {InvalidArgument, "This argument has the wrong type or size."},

	ToolNotListed:   {ToolNotPermitted, "Your role may not use this tool; use another, or ask an administrator."},
	TypeNotReadable: {UnknownEntityType, "Use an entity type that your role can read, spelled as the catalogue spells it."},
	UnknownSource:   {InvalidArgument, "Name only sources that hold this entity, as answers name them, or leave this argument out."},
	CursorNotValid:  {InvalidArgument, "Pass a nextCursor exactly as an answer in this scope gave it, with the same tool and the same other arguments."},
	IDLength:        {InvalidArgument, "An id must have 1 to 512 bytes."},
	IDMisread:       {InvalidArgument, "The sources took subjectId for a pattern, a list or another spelling of an id. Give one id, exactly as its system writes it, or a link."},
	NoRealIDs:       {ScopeReadBudget, "Your role may type no real id or value. Search by a field that you can read, and follow the links in the answer."},

	LinkAltered:      {InvalidLink, "Use a link exactly as an answer in this scope gave it. One from another case or day does not work."},
	LinkOfOtherType:  {InvalidLink, "The link in subjectId is for another entity type."},
	LinkLeadsNowhere: {InvalidLink, "No source that your role can ask in this way knows the subject of this link."},
	PseudonymGiven:   {InvalidArgument, "This is a pseudonym, which no source knows, so nothing was looked up. Find its tag under links in the answer that showed it, and pass the link (ref_...) as subjectId, or to a filter that takes a link."},
	TokenGiven:       {InvalidArgument, "This is a token, which no source knows, so nothing was looked up. Equal tokens mean equal values: fetch the records by a link or another filter, and compare their tokens."},
	RedactionGiven:   {InvalidArgument, "This marks a value that was withheld, so nothing was looked up. Use a link or another filter."},
	LinkForValue:     {InvalidArgument, "This filter takes a value and not a link, so nothing was looked up. Use a filter that describe_entity_model lists as taking a link."},
	NotALink:         {InvalidArgument, "This filter takes a link (ref_...) and not a real id. Get the entity first, and pass a link from the answer to a subject of the filter's type."},
	LinkNotForFilter: {InvalidLink, "Use a link exactly as an answer in this scope gave it, to a subject of the filter's type."},

	NotSearchable:   {InvalidArgument, "Your role cannot search this entity type. Get it by an id or a link."},
	NoFilter:        {InvalidArgument, "A search needs at least one filter."},
	UnknownFilter:   {InvalidArgument, "Your role cannot search this entity type by that field."},
	FiltersApart:    {InvalidArgument, "No one source offers this filter together with those before it. Search by it in a call of its own."},
	FilterRequired:  {InvalidArgument, "The source needs one more filter; add it."},
	UnknownOperator: {InvalidArgument, "This filter does not take that operator."},
	ValueCount:      {InvalidArgument, "Give one value, or several with the operator in."},
	NotAnEdge:       {InvalidArgument, "This field is shown as a range, so it takes only the edge of a range."},
	Wildcard:        {InvalidArgument, "This field takes one whole, exact value, with no *, % or ?."},
	UnsafeValue:     {InvalidArgument, "The source could read this value as part of a query, so it was not sent. Use a value without quotes, brackets, commas or other punctuation, or another filter."},
	NoHits:          {NoSourceData, "No record meets all the filters, in the sources that can apply them. The call was valid; to find more, drop or widen a filter."},
}

// IsOf reports whether m is a known mistake that is refused with the code.
func (m Mistake) IsOf(code Code) bool {
	known, ok := mistakes[m]
	return ok && known.code == code
}
