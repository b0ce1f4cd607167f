package detect

import (
	"slices"
	"strings"
	"unicode/utf8"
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
	password := s.slice(start, end)
	isExample := s.certain && isSecretsName(password)
	if !isPlaceholder(password) && !isExample {
		s.add(start, end, Secret)
	}
}

// isPlaceholder recognises what stands where a secret was, or will be.
func isPlaceholder(v string) bool {
	return strings.Trim(v, "*xX.•") == "" || strings.HasPrefix(v, "[REDACTED]") ||
		(strings.HasPrefix(v, "${") || strings.HasPrefix(v, "{")) && strings.HasSuffix(v, "}")
}

// These names of secrets decide what the leak check passes, so they do not grow with the table of labels.
var (
	exampleEndings = strings.Fields(`password passwd pwd passphrase passcode passwort kennwort motdepasse contrasena
		wachtwoord secret apikey accesskey secretkey privatekey accountkey signingkey encryptionkey masterkey licensekey
		subscriptionkey accesstoken refreshtoken authtoken apitoken idtoken sessiontoken sharedaccesssignature sessionid`)
	exampleWords = strings.Fields("pass pw token auth authorization credential credentials pin otp cvv cvc sig senha haslo cookie")
)

// isSecretsName reports whether a text, less any digits at its end, is a name such as DB_PASSWORD or myToken.
func isSecretsName(text string) bool {
	t := source(strings.TrimRight(text[max(0, len(text)-maxWord):], "0123456789"))
	var flat []byte
	lastPart := 0
	for i := range len(t) {
		if !t.is(i, alnum) || (t.is(i, upper) && t.is(i-1, lower)) {
			lastPart = len(flat)
		}
		if t.is(i, alnum) {
			flat = append(flat, t[i])
		}
	}
	name := strings.ToLower(string(flat))
	endsName := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return slices.ContainsFunc(exampleEndings, endsName) || slices.Contains(exampleWords, name[lastPart:])
}

// labelledSecret reads the value after a label such as "password", "PIN" or "api_key".
func (s *scan) labelledSecret(l lead, start int) bool {
	isKey := l.shape == secretKeyLabel || l.shape == likelySecretKeyLabel
	switch {
	case l.isAssigned() && (l.words == 0 || !isKey):
		if s.is(start, newline) && !isKey { // a form has its value on the next line
			s.secretInSentence(l, s.afterOpeners(start))
		} else {
			s.assignedSecret(l, start)
		}
		return true
	case isKey:
		return true
	case l.shape == bearerLabel:
		const minToken = 8
		if s.skipUpTo(start, urlSafe|base64Std, minToken) == start+minToken {
			s.secretInSentence(l, start)
		}
		return true
	default:
		return l.isIntroduced() && s.secretInSentence(l, start)
	}
}

// assignedSecret reads the value in key=value, "key": "value" and <key>value</key>.
func (s *scan) assignedSecret(l lead, start int) {
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if s.hasFold(start, scheme) {
			start += len(scheme)
		}
	}
	found, isQuoted := s.secretAt(start)
	s.valueEnd = found.end
	v := s.slice(found.start, found.end)
	if isPlaceholder(v) || v == "[" || v == "{" || strings.HasPrefix(v, `{"`) {
		return
	}
	// A value that is not written as code may be the next word of a sentence.
	isCode := isQuoted || l.sign != ':'
	isLiteral := strings.EqualFold(v, "null") || strings.EqualFold(v, "true") || strings.EqualFold(v, "false")
	if isLiteral || (!isCode && lookUp(linkRoles, v)&saysState != 0) {
		return
	}
	isSure := l.shape == passwordLabel || l.shape == secretKeyLabel
	isLikely := (len(v) >= 3 && s.classOf(found.start, found.end)&digit != 0) || (isCode && len(v) >= 6)
	if isSure || isLikely {
		s.addValue(s.withDigitGroups(found), Secret)
	}
}

// secretInSentence reads "the password is hunter2", where only its looks tell a secret from the next word.
func (s *scan) secretInSentence(l lead, start int) bool {
	first, _ := s.letterAt(start)
	isRestOfWord := s.isAny(start-1, "_-") || (s.is(start-1, alnum) && s.is(start, letter)) // passwordPolicy2
	isAddress := s.has(s.skipUpTo(start, letter, maxWord), "://")
	if isRestOfWord || isAddress || first >= firstUnspaced || s.isAny(start, "(,./") {
		return false
	}
	found, isQuoted := s.secretAt(start)
	found = s.withDigitGroups(found)
	v := s.slice(found.start, found.end)
	class := s.classOf(found.start, found.end)
	if len(v) > maxHandle { // no word is so long, and to leave it would mean reading it again from each label inside it
		return s.addValue(found, Secret)
	}
	if len(v) < 3 || isPlaceholder(v) || lookUp(linkRoles, v) != 0 {
		return false
	}
	if (class&digit != 0 && dateOrAmount.MatchString(v)) || s.fits(found.start, "99:99") {
		return true
	}
	hasSymbol := strings.ContainsAny(strings.TrimRight(v, "!?"), "!#$%&*+^")
	looksSecret := isQuoted || class&digit != 0 || (hasSymbol && class&letter != 0)
	// Only English has a list of ordinary words to tell "is sunshine" from "is wrong".
	isRareWord := s.hasFold(start-len(" is "), " is ") && !isPlainWord(strings.TrimRight(v, "!?"))
	isOddWord := l.shape == passwordLabel && !l.hasOtherWord && (isRareWord || s.changesScript(l.label, start))
	return (looksSecret || isOddWord) && s.addValue(found, Secret)
}

// secretAt returns the value at start, without any quotes around it.
func (t source) secretAt(start int) (found extent, isQuoted bool) {
	if end := t.closingQuote(start); end > 0 {
		return extent{start + 1, end}, true
	}
	for _, quote := range [...]string{`"`, "'", "«", "「"} {
		if t.has(start, quote) {
			start += len(quote)
		}
	}
	return extent{start, t.unquotedEnd(start)}, false
}

// withDigitGroups takes in the rest of a PIN that is written as 12 34 or 1 2 3 4.
func (t source) withDigitGroups(first extent) extent {
	const maxGroup = 3
	size := first.end - first.start
	if size > maxGroup || t.count(first.start, first.end, digit) < size {
		return first
	}
	return extent{first.start, max(first.end, t.codeEnd(first.start))}
}

const maxQuoted = 4096

func (t source) closingQuote(open int) int {
	if !t.isAny(open, "\"'`") {
		return 0
	}
	for i := open + 1; i < min(len(t), open+maxQuoted) && !t.is(i, newline); i++ {
		if t.at(i) == '\\' {
			i++
		} else if t.at(i) == t.at(open) {
			return i
		}
	}
	return 0
}

// unquotedEnd takes punctuation as part of a password unless it plainly ends one.
func (t source) unquotedEnd(start int) int {
	first, _ := t.letterAt(start)
	for i := start; i < len(t); i++ {
		isLast := i+1 == len(t) || t.is(i+1, space)
		next, _ := t.letterAt(i + 1)
		switch {
		case t.is(i, space), t.has(i, "</"):
		case t.isAny(i, "&;,") && t.startsPair(i+1):
		case t.isAny(i, ".,;)'") && (isLast || next >= firstUnspaced):
		case t[i] == '"' && !t.is(i+1, alnum):
		case t[i] == '\\' && t.isAny(i+1, `nr"'\`):
		case t[i] >= utf8.RuneSelf && t.resumesSentence(i, first):
		default:
			continue
		}
		return i
	}
	return max(start, len(t))
}

// resumesSentence reports whether the character at i, which is beyond ASCII, is no part of a value with that first letter.
func (t source) resumesSentence(i int, first rune) bool {
	r, _ := utf8.DecodeRuneInString(string(t[i:]))
	startsUnspaced := foldLetter(r) >= firstUnspaced && first < firstUnspaced
	return startsUnspaced || strings.ContainsRune("。、」»،।", r)
}

// startsPair reports whether the next key=value begins at i.
func (t source) startsPair(i int) bool {
	if t.has(i, "amp;") {
		i += len("amp;")
	}
	end := t.skipUpTo(i, urlSafe, maxWord)
	if t.at(end) == ' ' && t.is(i, upper) && t.is(end+1, upper) { // User Id=
		end = t.skipUpTo(end+1, letter, maxWord)
	}
	return end > i && t.at(end) == '=' && !t.isAny(end+1, "= \x00")
}
