package detect

import (
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// email looks for an address around the at sign that fills [at, after).
func (s *scan) email(at, after int) {
	if at < s.userinfoEnd {
		return
	}
	start, end := s.localPart(at), s.domain(after)
	if start == at || end == after {
		return
	}
	// In git@host:path and scheme://user@host the name is a login's.
	if s.certain && (s.slice(start, at) == "git" || s.has(start-3, "://")) {
		return
	}
	s.add(start, end, Email)
}

// spelledEmail reads name[at]example.com and name (at) example (dot) com.
func (s *scan) spelledEmail(i int) {
	if s.certain || !s.hasFold(i+1, "at") || !s.isAny(i+3, "])") {
		return
	}
	s.email(s.skipBack(i, blank, 1), s.skipUpTo(i+4, blank, 1))
}

const maxLocalPart = 64

func (s *scan) localPart(at int) int {
	if s.at(at-1) == '"' {
		from := max(0, at-maxLocalPart)
		if open := strings.LastIndexByte(s.slice(from, at-1), '"'); open >= 0 && !s.certain {
			return from + open
		}
		return at
	}
	i := at
	for {
		i = s.skipBack(i, alnum, i)
		if size := s.wordRuneBefore(i); size > 0 {
			i -= size
		} else if s.isAny(i-1, "._+-'") && !s.has(i-3, "...") || s.at(i-1) == '%' && !s.fits(i, "xx") {
			i--
		} else {
			break
		}
	}
	for i < at && s.isAny(i, ".-'%") {
		i++
	}
	if i < at || s.certain {
		return i
	}
	// Nothing marks where a name starts in a script without spaces: take a name's worth.
	for range 4 {
		if r, size := utf8.DecodeLastRuneInString(s.slice(0, i)); fold.IsUnspaced(r) {
			i -= size
		}
	}
	return i
}

// domain returns the end of the mail domain at start, or start if there is none.
func (s *scan) domain(start int) int {
	// What follows the at sign in name@1.2.3-beta.rc is a version.
	if n := s.skip(s.skipUpTo(start, letter, 1), digit); s.is(n-1, digit) && (s.fits(n, ".9") || s.has(n, ".x")) {
		return start
	}
	end, top := start, ""
	first := s.slice(start, s.skip(start, alnum))
	// A file can be named after an address, as ann@example.com.pdf is.
	isFile, publicEnd := false, start
	for i, labels := start, 0; ; labels++ {
		from := i
		for i = s.skip(i, alnum); s.wordRuneAt(i) > 0 || i > from && s.isAny(i, "-_"); {
			i = s.skip(i+max(1, s.wordRuneAt(i)), alnum)
		}
		// In ann@example.com.Thanks a sentence starts without its space.
		if i == from || len(top) >= 2 && len(top) <= 3 && s.is(end-1, lower) && s.is(from, upper) && s.is(from+1, lower) && i-from > 3 && s.at(i) != '.' {
			break
		}
		if name := s.topLevel(from, i); labels > 0 && len(name) >= 2 {
			end, top = from+len(name), name
			isFile = isFileEnding(first, s.slice(from, max(end, s.skip(from, alnum))))
			if !isFile && !isScale(first) && isTopLevelDomain(name) {
				publicEnd = end
			}
		}
		if i = s.afterDot(i); i < 0 {
			break
		}
	}
	if isFile {
		return publicEnd
	}
	return end
}

// topLevel returns the part of a label that could be a top-level domain.
func (s *scan) topLevel(start, end int) string {
	for i := start; i < end; i++ {
		if c := s.source[i]; (c == '-' || c == '_' || classes[c]&digit != 0) && !s.hasFold(start, "xn--") {
			return s.slice(start, i)
		}
	}
	return s.slice(start, end)
}

func (s *scan) afterDot(i int) int {
	if s.at(i) == '.' {
		return i + 1
	}
	if i = s.skipUpTo(i, blank, 1); !s.certain && (s.hasFold(i, "[dot]") || s.hasFold(i, "(dot)")) {
		return s.skipUpTo(i+len("[dot]"), blank, 1)
	}
	return -1
}
