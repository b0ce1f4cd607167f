package identity

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// OperatorPrefix starts the name of a person who may use oversight directly.
const OperatorPrefix = "operator/"

// AnyOperator matches every operator's name.
const AnyOperator Name = OperatorPrefix + "NAME"

// A SPIFFE path has only letters, digits, dots, dashes and underscores, and no
// escapes. Any other principal follows this prefix in base64url (RFC 4648, section 5).
const encodedPrefix = "base64url/"

// maxPrincipal is the limit of a token's claim.
const maxPrincipal = 256

var (
	plainPrincipal    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	principalEncoding = base64.RawURLEncoding.Strict()
)

// Operator returns the name in the certificate of a principal, if a token could name it.
func Operator(principal string) (Name, bool) {
	if !isPrincipal(principal) {
		return "", false
	}
	if plainPrincipal.MatchString(principal) {
		return Name(OperatorPrefix + principal), true
	}
	return Name(OperatorPrefix + encodedPrefix + principalEncoding.EncodeToString([]byte(principal))), true
}

// Principal returns whom an operator's name stands for. It reports false for any other name.
func (n Name) Principal() (string, bool) {
	rest, isOperator := strings.CutPrefix(string(n), OperatorPrefix)
	if !isOperator {
		return "", false
	}
	encoded, isEncoded := strings.CutPrefix(rest, encodedPrefix)
	if !isEncoded {
		return rest, true
	}
	decoded, err := principalEncoding.DecodeString(encoded)
	if err != nil || !isPrincipal(string(decoded)) {
		return "", false
	}
	return string(decoded), true
}

func isPrincipal(text string) bool {
	return text != "" && len(text) <= maxPrincipal && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
