// Package principal tells whether two names could be those of one person.
package principal

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// MightBeSame is for taking a right away, as four eyes does, and never for giving
// one. Systems write one account in many ways, so it ignores case, accents, Unicode
// forms and punctuation, and the domain or provider that qualifies a name. One person
// can have an address in several domains, so different domains prove nothing.
func MightBeSame(a, b string) bool {
	a = fold.String(a)
	b = fold.String(b)
	return a == b || mentions(a, b) || mentions(b, a)
}

// mentions reports whether one name holds the other, or the other's account.
func mentions(name, other string) bool {
	wanted := spellings(other)
	// A name can also be a path, a URN or a distinguished name, with the account in any part.
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(`|\/:#,=`, r) })
	for _, part := range append(parts, name) {
		if slices.ContainsFunc(spellings(part), func(s string) bool { return slices.Contains(wanted, s) }) {
			return true
		}
	}
	return false
}

// spellings returns the letters and digits of a name, as it is and with fewer qualifiers.
func spellings(name string) []string {
	unprefixed := name[strings.LastIndexAny(name, `|\`)+1:] // provider|name and DOMAIN\name
	var all []string
	for _, form := range []string{name, unprefixed, mailbox(unprefixed)} {
		if letters := strings.Join(fold.Words(form), ""); letters != "" {
			all = append(all, letters)
		}
	}
	return all
}

// mailbox returns the local part of an address, without any +tag. It leaves other names as they are.
func mailbox(name string) string {
	local, _, isAddress := strings.Cut(name, "@")
	if !isAddress {
		return name
	}
	// Entra ID writes the guest cas@bank.test as cas_bank.test#EXT#@TENANT.
	if at := strings.LastIndex(local, "_"); at >= 0 && strings.HasSuffix(local, "#ext#") {
		local = local[:at]
	}
	untagged, _, _ := strings.Cut(local, "+")
	return untagged
}
