package shape

import (
	"math/big"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/model/idform"
)

// Mark is a set of the things that a value can look like.
type Mark uint32

// The marks.
const (
	Email Mark = 1 << iota
	Phone
	Account
	NationalID
	Secret
	IP
	UUID
	Date
	URL
	Markup
	Binary
	Amount
	// Prose is a sentence or more.
	Prose
	// Code is a short word or phrase, as a closed set has them.
	Code
	// Small is a number that could be a count.
	Small
	// Numbered has digits as a year, an account, a street line or a postcode does.
	Numbered
	// Someone is a short value with a common first or last name in it.
	Someone
	// ResourceType is the name of a type of FHIR resource.
	ResourceType
	// Upper and Lower are words wholly in that case.
	Upper
	Lower
)

// maxDistinct is as far as different values are counted.
const maxDistinct = 64

// Values sums up what a field's values look like.
type Values struct {
	// Seen counts the values, and Distinct the different ones, up to a limit.
	Seen, Distinct int
	// Unique is set if there are values, and none was found twice.
	Unique bool
	// Some has the marks of any value, and All those of every value.
	Some, All Mark
	// Words joins the kinds of the words in short values.
	Words words.Kind
	// Targets lists the FHIR resource types that values such as Type/id refer to, with "" for any other value.
	Targets []string
	// ID is the style of id that every value has.
	ID IDStyle
}

// Tally gathers Values. It keeps the values themselves only to count them.
type Tally struct {
	Values
	seen    map[string]bool
	targets map[string]bool
}

// Add notes a value that is present.
func (t *Tally) Add(value string) {
	value = strings.TrimSpace(value)
	if t.Seen++; t.seen == nil {
		t.seen, t.targets, t.All = map[string]bool{}, map[string]bool{}, ^Mark(0)
		t.Unique = true
		t.ID = idStyleOf(value)
	} else if t.seen[value] {
		t.Unique = false
		return
	}
	marks := Marks(value)
	if t.Distinct < maxDistinct {
		t.seen[value] = true
		if t.Distinct++; len(value) <= 80 && marks&(UUID|URL) == 0 {
			reading := words.Read(value)
			// A capitalised word that nobody knows could be someone's name.
			if t.Words |= reading.Kind; !reading.Known() && (marks&(Upper|Lower) == 0 || strings.Contains(value, " ")) {
				marks &^= Code
			}
			if words.NamesSomeone(value) {
				marks |= Someone
			}
		}
	}
	if t.seen["M"] && t.seen["F"] || t.seen["m"] && t.seen["f"] { // neither letter says so alone
		t.Words |= words.Trait
	}
	t.Some, t.All = t.Some|marks, t.All&marks
	t.ID = t.ID.shared(idStyleOf(value))
	target := ""
	if reference, ok := idform.ParseReference(value); ok && words.IsResourceType(reference.Resource) {
		target = reference.Resource
	}
	if !t.targets[target] {
		t.targets[target], t.Targets = true, append(t.Targets, target)
	}
}

type pattern struct {
	mark Mark
	*regexp.Regexp
}

var patterns = sync.OnceValue(func() []pattern {
	return []pattern{
		{Email, regexp.MustCompile(`^(mailto:)?[^\s@/]+@[^\s@/]+\.\pL{2,}$`)},
		{NationalID, regexp.MustCompile(`^(\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d)$`)},
		{Secret, regexp.MustCompile(`^(eyJ[\w-]+\.[\w-]+\.|-----BEGIN |(sk|rk)_(live|test)_|gh[pousr]_\w{20}|xox[abp]-|AKIA[A-Z0-9]{16}|\$(2[aby]|argon2\w*)\$|Bearer \S{16})`)},
		{UUID, regexp.MustCompile(`^(?i)(urn:uuid:|\{)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?$`)},
		{Date, regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-(0\d|1[0-2]))([T ]\d\d?:.*)?$|^/Date\(`)},
		{URL, regexp.MustCompile(`^(?i)([a-z][a-z0-9+.-]*://|urn:oid:|urn:ietf:|www\.)\S+$`)},
		{Markup, regexp.MustCompile(`^<[A-Za-z!?][^>]*>`)},
		{Binary, regexp.MustCompile(`^(data:\w+/|[A-Za-z0-9+/]{200})`)},
		{Code, regexp.MustCompile(`^(\pL+\d{0,2}([ _./:-]\pL+\d{0,2}){0,3}|v?\d{1,3}(\.\d{1,2}){0,2})$`)},
		{Numbered, regexp.MustCompile(`(\d\D*){4}|^\d+\pL?,? \p{Lu}\pL+ \pL|^\p{Lu}+\d[\p{Lu}\d]* ?\d\p{Lu}+\d?$`)},
		{Upper, regexp.MustCompile(`^\p{Lu}[\p{Lu}\d_-]*$`)},
		{Lower, regexp.MustCompile(`^\p{Ll}[\p{Ll}\d_.-]*$`)},
	}
})

// Marks returns what one value looks like.
func Marks(value string) (marks Mark) {
	if strings.Count(value, " ") >= 7 {
		marks |= Prose
	}
	head := value[:min(len(value), 256)]
	for _, p := range patterns() {
		if p.MatchString(head) {
			marks |= p.mark
		}
	}
	if len(value) > 48 {
		return marks &^ Code
	}
	if words.IsResourceType(value) {
		marks |= ResourceType
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > -100_000 && n < 100_000 {
		marks |= Small
	}
	if _, err := netip.ParseAddr(value); err == nil {
		marks |= IP
	}
	if compact := strings.NewReplacer(" ", "", "-", "").Replace(value); isIBAN(compact) || isCard(compact) {
		marks |= Account
	}
	if strings.HasPrefix(value, "+") {
		if number, err := phonenumbers.Parse(value, ""); err == nil && phonenumbers.IsPossibleNumber(number) {
			marks |= Phone
		}
	}
	return marks
}

func isIBAN(s string) bool {
	if len(s) < 15 || len(s) > 34 || s[0] < 'A' || s[1] < 'A' || s[2] > '9' || s[3] > '9' {
		return false
	}
	var digits strings.Builder
	for _, r := range s[4:] + s[:4] {
		n, err := strconv.ParseInt(string(r), 36, 8)
		if err != nil {
			return false
		}
		digits.WriteString(strconv.FormatInt(n, 10))
	}
	n, _ := new(big.Int).SetString(digits.String(), 10)
	return n.Mod(n, big.NewInt(97)).Int64() == 1
}

// isCard wants a card's first digit too, since a tenth of all timestamps pass Luhn's check.
func isCard(s string) bool {
	if len(s) < 14 || len(s) > 19 || s[0] < '3' || s[0] > '6' || strings.Trim(s, "0123456789") != "" {
		return false
	}
	sum := 0
	for i := range len(s) {
		digit := int(s[len(s)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}
