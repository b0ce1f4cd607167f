package ruletext

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// plain matches what every reader of YAML takes as text, in a flow or a block.
var plain = regexp.MustCompile(`^[A-Za-z_/$][\w./$-]*( [\w./-]+)*$`)

// Quote spells any text as a YAML key or value, on one line.
func Quote(text string) string {
	keywords := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	if plain.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	// YAML's double quotes know every escape that Go writes for valid UTF-8.
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
}

// Readable spells text as Quote does, but in single quotes where that spares it escaped double ones.
func Readable(text string) string {
	if strings.Contains(text, `"`) && Printable(text) == text {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return Quote(text)
}

// List spells a YAML list.
func List(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Printable escapes what a terminal would act on, and what would end a comment's line.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
