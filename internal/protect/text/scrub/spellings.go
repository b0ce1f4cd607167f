package scrub

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// distinctive is the length from which a value is not met by chance.
const distinctive = 6

// minUnlabelled is the fewest digits of a number that is sought with no label before it.
const minUnlabelled = 4

// addKnown indexes a value in each reading, since it may hold escapes itself.
func (x *index) addKnown(k Known, s standIn) {
	var buf [1]textview.View
	for _, view := range textview.Readings(buf[:0], k.Value) {
		k.Value = strings.TrimSpace(view.Text)
		switch k.Kind {
		case FullName, FirstName, LastName:
			for _, k.Value = range umlautSpellings(k.Value) {
				x.addName(k, s)
			}
		case Phone:
			x.addPhone(k, s)
		case Date:
			x.addDate(k, s)
		case Amount:
			x.addAmount(k.Value, s)
		case Street, Place, Organisation:
			for _, k.Value = range umlautSpellings(k.Value) {
				x.addValue(k, s)
				x.addShortForms(k, s)
			}
		case Email, ID, Identifier, Secret, Other:
			fallthrough
		default:
			x.addValue(k, s)
		}
	}
}

// addValue indexes a value as a whole, under the rule that its length calls for.
func (x *index) addValue(k Known, s standIn) {
	text := keyOf(k.Value)
	e := entry{standIn: s, kind: k.Kind, rule: ownWords, words: countWords(k.Value)}
	size := utf8.RuneCountInString(text)
	first, _ := utf8.DecodeRuneInString(text)
	isWords := k.Kind == Place || k.Kind == Organisation || k.Kind == Other
	switch {
	case allDigits(text) && size < minUnlabelled, size == 1:
		if !isCode(k.Kind) && k.Kind != Secret {
			return
		}
		e.rule, e.detail = labelled, keyOf(lastWord(k.Label))
		if k.Kind == Secret && size == 3 {
			e.rule = ownNumber
		}
	case allDigits(text) && size < distinctive && (isWords || utf8.RuneCountInString(k.Value) < distinctive):
		e.rule = ownNumber
	case fold.IsUnspaced(first):
		e.rule = wholeName
	case isWords && e.words == 1 && size > 3 && k.Kind != Other && detect.LookUp(text).Ordinary():
		e.rule = namePart
	case size < distinctive && utf8.RuneCountInString(k.Value) < distinctive && !strings.ContainsAny(text, "0123456789") &&
		(size <= 3 || detect.LookUp(text).Ordinary()):
		e.rule, e.detail = sameCase, k.Value
	case size >= 2*distinctive, size >= distinctive && (!isWords || strings.ContainsAny(text, "0123456789")):
		e.rule = anywhere
	case utf8.RuneCountInString(k.Value) >= distinctive && !isWords:
		e.rule = wholeName
	}
	if k.Kind == Secret {
		e.detail = k.Value
	}
	x.add(text, e)
}

func countWords(value string) (n int) {
	inWord := false
	for _, r := range value {
		was := inWord
		if inWord = fold.IsWordRune(r); inWord && (!was || fold.IsUnspaced(r)) {
			n++
		}
	}
	return n
}

func lastWord(label string) string { return label[strings.LastIndexAny(label, "_- ")+1:] }

var (
	umlautsSpelt = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "Ä", "Ae", "Ö", "Oe", "Ü", "Ue", "ø", "oe", "Ø", "Oe", "å", "aa", "Å", "Aa")
	umlautsMeant = strings.NewReplacer("ae", "ä", "oe", "ö", "ue", "ü", "AE", "Ä", "OE", "Ö", "UE", "Ü", "Ae", "Ä", "Oe", "Ö", "Ue", "Ü")
)

// umlautSpellings returns Köpke with Koepke, and Koepke with Köpke.
func umlautSpellings(value string) []string {
	spellings := []string{value}
	if fold.IsASCII(value) && !hasSpeltUmlaut(value) {
		return spellings
	}
	composed := norm.NFC.String(value)
	if spelt := umlautsSpelt.Replace(composed); spelt != composed {
		return append(spellings, spelt)
	}
	// Folding drops the dots, so short words stay as they are: Joe is not Jo, nor Sue Su.
	words := strings.Fields(value)
	changed := false
	for i, w := range words {
		if meant := umlautsMeant.Replace(w); meant != w && len(w) > 4 && !detect.LookUp(meant).Ordinary() {
			words[i], changed = meant, true
		}
	}
	if changed {
		spellings = append(spellings, strings.Join(words, " "))
	}
	return spellings
}

func hasSpeltUmlaut(value string) bool {
	for i := 1; i < len(value); i++ {
		if vowel := value[i-1] | 0x20; value[i]|0x20 == 'e' && (vowel == 'a' || vowel == 'o' || vowel == 'u') {
			return true
		}
	}
	return false
}

//go:embed abbreviations.txt
var abbreviationList string

// abbreviations maps each word of a pair to the other, and a legal form to nothing.
var abbreviations = func() map[string]string {
	other := map[string]string{}
	for line := range strings.Lines(abbreviationList) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for pair := range strings.FieldsSeq(line) {
			long, short, _ := strings.Cut(pair, "=")
			if other[long] = short; short != "" {
				other[short] = long
			}
		}
	}
	return other
}()

// addShortForms indexes a street by its first line, with its kind abbreviated or
// spelt out, and with its number at the other end; and a firm without its legal form.
func (x *index) addShortForms(k Known, s standIn) {
	line := k.Value
	if i := strings.IndexAny(line, ",\n"); k.Kind == Street && i > 0 && countWords(line[:i]) > 1 {
		line = line[:i]
	}
	words := fold.Words(line)
	add := func(words ...string) {
		if k.Value = strings.Join(words, " "); len(k.Value) >= 4 {
			x.addValue(k, s)
		}
	}
	n := len(words)
	switch {
	case n < 2 || k.Kind == Place:
	case k.Kind == Organisation:
		if short, ok := abbreviations[words[n-1]]; ok && short == "" {
			add(words[:n-1]...)
		}
	case slices.ContainsFunc(words, func(w string) bool { return isDigit(w[0]) }):
		add(words...)
		if allDigits(words[0]) {
			add(append(slices.Clone(words[1:]), words[0])...)
		} else if allDigits(words[n-1]) {
			add(append([]string{words[n-1]}, words[:n-1]...)...)
		}
		for i, w := range words {
			if other := abbreviations[w]; other != "" {
				words[i] = other
			} else if stem, ok := strings.CutSuffix(w, "strasse"); ok {
				words[i] = stem + "str"
			} else if strings.HasSuffix(w, "str") {
				words[i] = w + "asse"
			}
		}
		add(words...)
	}
}

// maxPhoneLibrary bounds the known numbers that go through the phone library,
// which is slow. The rest get only the spellings that need no numbering plan.
const maxPhoneLibrary = 500

func (x *index) addPhone(k Known, s standIn) {
	x.addValue(k, s)
	written := strings.ToLower(k.Value)
	if i := strings.IndexAny(written, "xe;#"); i > distinctive { // an extension
		written = written[:i]
	}
	national, code := splitPhone(written, k.Region)
	if len(national) < distinctive {
		return
	}
	spellings := []string{national, "0" + national}
	grouped := written
	if code != "" {
		spellings = append(spellings, code+national, code+"0"+national, "00"+code+national)
		if x.phoneLibraries++; x.phoneLibraries <= maxPhoneLibrary {
			if parsed, err := phonenumbers.Parse(written, strings.ToUpper(k.Region)); err == nil {
				grouped = phonenumbers.Format(parsed, phonenumbers.NATIONAL)
				spellings = append(spellings, keyOf(grouped), keyOf(phonenumbers.Format(parsed, phonenumbers.E164)))
			}
		}
	}
	for _, size := range [...]int{7, 8} { // without the area code
		if len(national) > size {
			spellings = append(spellings, national[len(national)-size:])
		}
	}
	for _, text := range spellings {
		x.add(text, entry{standIn: s, kind: Phone, rule: anywhere})
	}
	x.addSubscriber(grouped, s)
}

// addSubscriber indexes what follows the area code of a number that is written in groups.
// In a small town that is five or six digits.
func (x *index) addSubscriber(grouped string, s standIn) {
	groups := segmentsOf(grouped)
	if len(groups) < 2 {
		return
	}
	if subscriber := strings.Join(groups[1:], ""); allDigits(subscriber) && isDistinctiveNumber(subscriber) {
		x.addValue(Known{Kind: Phone, Value: subscriber}, s)
	}
}

// splitPhone returns a number's digits without calling code or trunk zero, and
// its calling code if that can be told.
func splitPhone(written, region string) (national, code string) {
	digits := digitsOf(written)
	rest, dialled := strings.CutPrefix(digits, "00")
	if dialled || strings.Contains(written, "+") {
		for size := 1; size <= min(3, len(rest)); size++ {
			if n, err := strconv.Atoi(rest[:size]); err == nil && phonenumbers.GetSupportedCallingCodes()[n] {
				return strings.TrimPrefix(rest[size:], "0"), rest[:size]
			}
		}
	}
	if n := phonenumbers.GetCountryCodeForRegion(strings.ToUpper(region)); n > 0 {
		code = strconv.Itoa(n)
	}
	if len(digits) == 11 && digits[0] == '1' && (code == "" || code == "1") {
		return digits[1:], "1"
	}
	return strings.TrimPrefix(digits, "0"), code
}
