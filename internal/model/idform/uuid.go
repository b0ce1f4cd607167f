package idform

import (
	"encoding/hex"
	"strings"
)

const (
	uuidURN   = "urn:uuid:"
	uuidBytes = 16
)

// parseUUID returns a UUID as RFC 9562 writes it, in lower case. It reads the URN, the
// brackets of Windows and .NET, and PostgreSQL's hyphens, which may stand elsewhere or
// be left out. The version is not checked, since real systems use every value.
func parseUUID(id string) (string, bool) {
	digits := strings.ReplaceAll(unwrapUUID(id), "-", "")
	value, err := hex.DecodeString(digits)
	if err != nil || len(value) != uuidBytes {
		return "", false
	}
	d := hex.EncodeToString(value)
	return d[:8] + "-" + d[8:12] + "-" + d[12:16] + "-" + d[16:20] + "-" + d[20:], true
}

func unwrapUUID(id string) string {
	if len(id) <= len(uuidURN) {
		return id
	}
	if strings.EqualFold(id[:len(uuidURN)], uuidURN) {
		return id[len(uuidURN):]
	}
	last := len(id) - 1
	ends := id[:1] + id[last:]
	if ends == "{}" || ends == "()" {
		return id[1:last]
	}
	return id
}

func spellUUID(canonical string, as Spelling) string {
	switch as {
	case Upper:
		return strings.ToUpper(canonical)
	case Braces:
		return "{" + canonical + "}"
	case BracesUpper:
		return "{" + strings.ToUpper(canonical) + "}"
	case Compact:
		return strings.ReplaceAll(canonical, "-", "")
	case CompactUpper:
		return strings.ToUpper(strings.ReplaceAll(canonical, "-", ""))
	case URN:
		return uuidURN + canonical
	default:
		return canonical
	}
}
