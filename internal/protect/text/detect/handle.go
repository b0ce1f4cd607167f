package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The least and the most bytes of a user name.
const (
	minHandle = 3
	maxHandle = 64
)

// handleEnd returns the end of the user name at start, without the punctuation of its sentence.
func (t source) handleEnd(start int) int {
	end := start
	for i := start; i < start+maxHandle; {
		size := t.wordRuneAt(i)
		switch {
		case size > 0:
			i += size
			end = i
		case t.at(i) == '_':
			i++
			end = i
		case i == end && i > start && t.isAny(i, ".-"):
			i++
		case i == start+1 && t.at(i) == '\'': // O'Neil
			i++
		default:
			return end
		}
	}
	return end
}

// mayBeHandle rules out what is too short or has no letter, and words that stand where a user name could.
func mayBeHandle(word string) bool {
	isListed := lookUp(linkRoles, word) != 0
	return len(word) >= minHandle && strings.ContainsFunc(word, unicode.IsLetter) && !isListed
}

// isPlainWord reports whether a word is ordinary English, and no name.
func isPlainWord(word string) bool {
	listed := LookUp(word)
	return listed.Ordinary() && !listed.Name()
}

// labelledHandle reads the user name after a label such as "username".
func (s *scan) labelledHandle(l lead, start int) bool {
	if l.hasOtherWord {
		return true
	}
	end := s.handleEnd(start)
	if s.at(end) == '\\' && s.classOf(start, end)&lower == 0 { // DOMAIN\user
		end = max(end, s.handleEnd(end+1))
	}
	word := s.slice(start, end)
	isNextKey := s.isAny(end, ":=") && l.sign != '='
	isTime := s.fits(start, "9999-99-99")
	if !mayBeHandle(word) || isNextKey || isTime {
		return false
	}

	isQuoted := s.isAny(start-1, "\"'`") && s.at(end) == s.at(start-1)
	isCode := l.sign == '=' || l.sign == '>' || isQuoted
	hasHandleForm := strings.ContainsAny(word, `0123456789._\`)
	var isHandle bool
	switch {
	case isCode, hasHandleForm, s.changesScript(l.label, start):
		isHandle = true
	case l.shape == handleLabel:
		isHandle = l.sign != 0 || (l.isLinked && !isPlainWord(word))
	default:
		// In a transcript, "User:" starts a sentence.
		isHandle = l.sign != 0 && s.is(start, lower) && !isPlainWord(word)
	}
	return isHandle && s.addValue(extent{start, end}, Handle)
}

// changesScript reports whether a word in Latin letters follows a label in another script, and so is no part of the sentence.
func (t source) changesScript(l label, word int) bool {
	first, _ := t.letterAt(l.start)
	return first >= utf8.RuneSelf && t.is(word, letter)
}

// mention reads @name, and the ~name of a home page, from the sign.
func (s *scan) mention(sign int) {
	if s.certain {
		return
	}
	inPath := s.at(sign-1) == '/'
	followsName := s.wordRuneBefore(sign) > 0 || s.isAny(sign-1, "]}._-+@")
	if followsName || (s.at(sign) == '~' && !inPath) || s.is(sign+1, digit) {
		return
	}
	end := s.handleEnd(sign + 1)
	word := s.slice(sign+1, end)
	isCode := s.at(end) == '(' || (s.at(end) == '/' && !inPath) // @Test(…) and @scope/package
	isDomain := strings.HasSuffix(word, ".com") || strings.HasSuffix(word, ".org")
	if mayBeHandle(word) && !isCode && !isDomain && !isPlainWord(word) {
		s.add(sign+1, end, Handle)
	}
}

const slashes = `/\`

// pathSegment reads the name after a home folder, or after the address of a site's profiles.
func (s *scan) pathSegment(l label) {
	isFolder := l.shape == homeFolderLabel
	if !s.isAny(l.end, slashes) || (isFolder && !s.isAny(l.start-1, slashes)) {
		return
	}
	start := l.end + 1
	if s.isAny(start, `\@`) {
		start++
	}
	end := s.handleEnd(start)
	if isFolder {
		end = s.folderEnd(start, end)
	}
	name := s.slice(start, end)
	// Further down a path, as in /api/users/export, the folder may be a route.
	mayBeRoute := isFolder && s.is(l.start, lower) && s.is(l.start-2, alnum)
	isRoute := mayBeRoute && isPlainWord(name)
	isPage := endings[name[strings.LastIndexByte(name, '.')+1:]] == "file" && strings.Contains(name, ".")
	isNobody := lookUp(linkRoles, name)&namesNobody != 0
	if strings.ContainsFunc(name, unicode.IsLetter) && !isRoute && !isPage && !isNobody {
		s.addValue(extent{start, end}, Handle)
	}
}

// folderEnd takes in the later words of a folder's name, whose first word is [start, end). They
// count if the path goes on after them, or if they have capitals as the first has.
func (t source) folderEnd(start, end int) int {
	const maxWords = 3
	if end == start {
		return t.leadWordEnd(start)
	}
	hasCapitals := t.startsWithCapital(start)
	next := end
	for n := 0; n < maxWords && t.at(next) == ' '; n++ {
		word := next + 1
		next = t.handleEnd(word)
		if next == word || t.at(next) == ':' {
			break
		}
		hasCapitals = hasCapitals && t.startsWithCapital(word)
		if hasCapitals || (t.at(next) == '\\' && t.at(start-1) == '\\') {
			end = next
		}
	}
	return end
}

func (t source) startsWithCapital(i int) bool {
	r, _ := utf8.DecodeRuneInString(t.slice(i, i+utf8.UTFMax))
	return unicode.IsUpper(r)
}
