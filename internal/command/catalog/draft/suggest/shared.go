package suggest

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

const (
	ipAddress       catalog.Namespace = "IP_ADDRESS"
	cardFingerprint catalog.Namespace = "CARD_FINGERPRINT"
)

// trace is a kind of value that shows which device, network or card was used. Each has a
// namespace of its own, so that its tokens say what they stand for and can be followed.
type trace struct {
	// name matches the end of a field's name, written as words with spaces between them.
	name      *regexp.Regexp
	class     catalog.Class
	namespace catalog.Namespace
	what      string
}

// traces are in the order in which they win.
var traces = sync.OnceValue(func() []trace {
	ending := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`\b(` + pattern + `)$`) }
	return []trace{
		{ending(`(card|pan|payment method) ?fingerprint`), catalog.Banking, cardFingerprint, "a card's fingerprint"},
		{ending(`ip ?(v ?[46] ?)?(addr|address)?|remote ?(addr|address)`), catalog.PII, ipAddress, "a network address"},
		{ending(`mac ?(addr|address)`), catalog.PII, "MAC_ADDRESS", "a network adapter's address"},
		{ending(`(device|browser) ?(id|identifier|fingerprint)|imei|idfa|^fingerprint`), catalog.PII, "DEVICE", "a device's identifier"},
		{ending(`session ?id`), catalog.Credential, "SESSION", "a session's id"},
		{ending(`cookie( ?id)?`), catalog.Credential, "COOKIE", "a cookie"},
	}
})

// IsShared reports whether subjects that have the same value of a namespace are likely to be connected.
func IsShared(namespace catalog.Namespace) bool {
	contacts := []catalog.Namespace{catalog.BankAccount, catalog.Street, catalog.Email, catalog.Phone}
	isTrace := slices.ContainsFunc(traces(), func(t trace) bool { return t.namespace == namespace })
	return isTrace || slices.Contains(contacts, namespace)
}

// byTrace advises on a field whose name or values mark it as a trace.
func byTrace(l leaf) (advice, bool) {
	hasFewValues := l.Enumerated || l.Form&shape.Bool != 0
	looksOtherwise := l.looks(shape.Secret | shape.Binary | shape.Date | shape.Email | shape.URL | shape.Prose)
	if hasFewValues || looksOtherwise || l.at.nearest&words.Credential != 0 {
		return advice{}, false
	}
	name := strings.Join(words.Split(l.Name), " ")
	switch {
	case name == "fingerprint" && l.at.nearest&words.Bank != 0:
		name = "card fingerprint"
	case name == "device" && !l.is(shape.Code) && l.at.about == 0: // not "mobile", and no implant
		name = "device id"
	}
	for _, t := range traces() {
		if t.name.MatchString(name) {
			return traced(t.class, t.namespace, "its name suggests "+t.what), true
		}
	}
	return advice{}, false
}

// traced keeps a trace out of the comparison of sources, since one subject has many.
func traced(class catalog.Class, namespace catalog.Namespace, reason string) advice {
	a := classed(class, namespace, reason)
	if class == catalog.Credential {
		return a
	}
	return a.with(", action: tokenize, compare: false")
}
