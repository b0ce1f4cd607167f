package detect

import (
	_ "embed"
	"strings"
)

// maxUserinfo bounds the search for the at sign that ends a URL's credentials.
const maxUserinfo = 512

// urlPassword reads scheme://user:password@host from the scheme's colon.
func (s *scan) urlPassword(colon int) {
	if !s.has(colon, "://") || !s.is(colon-1, alnum) {
		return
	}
	from := colon + len("://")
	rest := s.slice(from, from+maxUserinfo)
	split := strings.IndexAny(rest, ":/?#[ \t\r\n\"<>")
	if split < 0 || rest[split] != ':' {
		return
	}
	start, end := from+split+1, 0
	if port := s.skipUpTo(start, digit, 6); port > start && s.isAny(port, "/?#;,)'") {
		return
	}
	// People leave at signs and slashes in passwords unescaped.
	for i := start; i < from+len(rest) && !s.is(i, space) && !s.isAny(i, `"<>`) && !s.has(i, "://"); i++ {
		if s.at(i) == '@' {
			end = i
		} else if end > 0 && s.isAny(i, "/?,;") {
			break
		}
	}
	if end <= start {
		return
	}
	s.userinfoEnd = end + 1
	// In user:password@host the word itself is an example's, most likely.
	if password := s.slice(start, end); !isPlaceholder(password) && (!s.certain || secretKeyKind(password) == notSecret) {
		s.add(start, end, Secret)
	}
}

// isPlaceholder recognises what stands where a secret was, or will be.
func isPlaceholder(v string) bool {
	return strings.Trim(v, "*xX.•") == "" || strings.HasPrefix(v, "[REDACTED]") ||
		(strings.HasPrefix(v, "${") || strings.HasPrefix(v, "{")) && strings.HasSuffix(v, "}")
}

// secretKind says how surely a key's value is a secret.
type secretKind uint8

const (
	notSecret   secretKind = iota
	maybeSecret            // only when the value looks like one
	sureSecret
)

//go:embed words/secrets.txt
var secretList string

var secretWords = func() map[string][]string {
	words := map[string][]string{}
	for section, word := range sections(secretList) {
		words[section] = append(words[section], word)
	}
	return words
}()

// secretKeyKind judges a key such as DB_PASSWORD, clientSecret or x-api-key.
func secretKeyKind(key string) secretKind {
	var buf [maxWord]byte
	flat, lastPart := buf[:0], 0
	t := source(strings.TrimRight(key[max(0, len(key)-maxWord):], "0123456789"))
	for i := range len(t) {
		if !t.is(i, alnum) || t.is(i, upper) && t.is(i-1, lower) {
			lastPart = len(flat)
		}
		if t.is(i, alnum) {
			flat = append(flat, t[i]|0x20)
		}
	}
	for _, ending := range secretWords["ending"] {
		if len(flat) >= len(ending) && string(flat[len(flat)-len(ending):]) == ending {
			return sureSecret
		}
	}
	for _, word := range secretWords["word"] {
		if string(flat[lastPart:]) == word {
			return maybeSecret
		}
	}
	return notSecret
}

// assignment reads the value in key=value, "key": "value" and <key>value</key>.
func (s *scan) assignment(sign int) {
	if s.certain || sign < s.valueEnd || sign < s.userinfoEnd {
		return
	}
	keyEnd := s.skipBack(sign, blank, 8)
	for n := 0; n < 2 && s.isAny(keyEnd-1, `"'\]`); n++ {
		keyEnd--
	}
	key := s.skipBack(keyEnd, urlSafe, maxWord)
	if keyEnd-key == len("key") && s.hasFold(key-1, " key") { // API key
		key = s.skipBack(key-1, letter, maxWord)
	}
	if key == keyEnd || s.at(sign) == '>' && s.at(key-1) != '<' {
		return
	}
	if kind := secretKeyKind(s.slice(key, keyEnd)); kind != notSecret {
		start := sign + 1
		if s.at(sign) != '>' && s.isAny(start, "=>") {
			start++
		}
		// Key=value has no spaces, or has them on both sides: "password= user=x" is empty.
		if s.at(sign) != '=' || s.is(sign-1, blank) || !s.startsPair(start+1) {
			start = s.skipUpTo(start, blank, 16)
		}
		s.secretValue(start, kind, s.at(sign) != ':')
	}
}

// secretValue adds the value at start. One that is not written as code may be
// the next word of a sentence.
func (s *scan) secretValue(start int, kind secretKind, code bool) {
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if s.hasFold(start, scheme) {
			start += len(scheme)
		}
	}
	end := s.closingQuote(start)
	if end > 0 {
		start, code = start+1, true
	} else {
		if s.isAny(start, `"'`) {
			start++
		}
		end = s.unquotedEnd(start)
	}
	s.valueEnd = end
	v := s.slice(start, end)
	if isPlaceholder(v) || v == "[" || v == "{" || strings.HasPrefix(v, `{"`) {
		return
	}
	for _, state := range secretWords["state"] {
		if strings.EqualFold(v, state) && (!code || state == "null" || state == "true" || state == "false") {
			return
		}
	}
	if kind == sureSecret || len(v) >= 3 && s.classOf(start, end)&digit != 0 || code && len(v) >= 6 {
		s.add(start, end, Secret)
	}
}

const maxQuoted = 4096

func (s *scan) closingQuote(open int) int {
	if !s.isAny(open, "\"'`") {
		return 0
	}
	for i := open + 1; i < min(len(s.source), open+maxQuoted) && !s.is(i, newline); i++ {
		if s.at(i) == '\\' {
			i++
		} else if s.at(i) == s.at(open) {
			return i
		}
	}
	return 0
}

// unquotedEnd takes punctuation as part of a password unless it plainly ends one.
func (s *scan) unquotedEnd(i int) int {
	for ; i < len(s.source) && !s.is(i, space); i++ {
		last := i+1 == len(s.source) || s.is(i+1, space)
		if s.isAny(i, "&;,") && s.startsPair(i+1) || s.isAny(i, ".,;)'") && last || s.at(i) == '"' && !s.is(i+1, alnum) ||
			s.has(i, "</") || s.at(i) == '\\' && s.isAny(i+1, `nr"'\`) {
			break
		}
	}
	return i
}

// startsPair reports whether the next key=value begins at i.
func (s *scan) startsPair(i int) bool {
	if s.has(i, "amp;") {
		i += len("amp;")
	}
	end := s.skipUpTo(i, urlSafe, maxWord)
	if s.at(end) == ' ' && s.is(i, upper) && s.is(end+1, upper) { // User Id=
		end = s.skipUpTo(end+1, letter, maxWord)
	}
	return end > i && s.at(end) == '=' && !s.isAny(end+1, "= \x00")
}
