package detect

import "strings"

// minKeyRun is the length of the shortest key that has no punctuation in its prefix.
const minKeyRun = 12

// keyShape is a vendor's prefix and the least that follows it.
type keyShape struct {
	prefix string
	length int
	body   class
}

// keyShapes is indexed by first byte.
var keyShapes = func() (table [256][]keyShape) {
	for _, family := range []struct {
		prefixes string
		length   int
		body     class
	}{
		{"AKIA ASIA", 16, upper | digit},
		{"ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ gsk_ shpat_ shpss_ shpca_ dop_v1_ lin_api_ ntn_", 30, alnum},
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 16, alnum},
		{"github_pat_ glpat- glrt- sk- sk-proj- sk-ant- GOCSPX- ya29. hvs. sq0atp- sq0csp- SG. xkeysib-", 20, urlSafe},
		{"xoxa- xoxb- xoxp- xoxr- xoxs- xapp-", 16, urlSafe},
		{"AIza pypi-", 35, urlSafe},
		{"AGE-SECRET-KEY-", 50, alnum},
	} {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			table[prefix[0]] = append(table[prefix[0]], keyShape{prefix, family.length, family.body})
		}
	}
	return table
}()

func (s *scan) apiKey(start int) {
	if start < s.keyEnd {
		return
	}
	if s.has(start, "eyJ") {
		s.jwt(start)
		return
	}
	for _, shape := range keyShapes[s.source[start]] {
		body := start + len(shape.prefix)
		if !s.has(start, shape.prefix) || s.skipUpTo(body, shape.body, shape.length) < body+shape.length {
			continue
		}
		end := s.skipUpTo(body, shape.body, 4*shape.length)
		if shape.body == upper|digit && (end != body+shape.length || s.is(end, alnum)) || !s.looksRandom(shape, body, end) {
			continue
		}
		for end = s.skip(end, urlSafe); s.at(end) == '.' && s.skipUpTo(end+1, urlSafe, 16) == end+17; {
			end = s.skip(end+1, urlSafe)
		}
		s.add(start, end, Secret)
		s.keyEnd = end
		return
	}
}

// looksRandom tells a key from a name with the same prefix, such as
// sk-learn-model-selection or ASIAPACIFICREGIONALS.
func (s *scan) looksRandom(shape keyShape, start, end int) bool {
	c := s.classOf(start, end)
	switch {
	case len(shape.prefix) > 4 && shape.prefix != "pypi-", shape.prefix == "AKIA":
		return !s.certain || c&digit != 0 || c&letter == letter || shape.prefix == "AKIA"
	case shape.prefix == "ASIA":
		return c&digit != 0 && strings.Trim(s.slice(start, end), "234567ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	}
	for i := start; i < end; i++ {
		run := s.skipUpTo(i, alnum, end-i)
		if c := s.classOf(i, run); run-i >= 16 && (c&digit != 0 && c&letter != 0 || c&letter == letter && len(shape.prefix) > 3) {
			return true
		}
		i = run
	}
	return false
}

// jwt reads a token whose header is base64 for a JSON object. One that is cut
// short still gives its claims away.
func (s *scan) jwt(start int) {
	end, parts := s.skip(start, urlSafe), 1
	header := end - start
	for {
		dot := end
		for dot < end+2 && s.at(dot) == '=' {
			dot++
		}
		if s.has(dot, "..") { // an encrypted token may have no key
			dot++
		}
		if s.at(dot) != '.' || !s.is(dot+1, urlSafe) || parts >= 3 && s.skipUpTo(dot+1, urlSafe, 16) < dot+17 {
			break
		}
		end = s.skip(dot+1, urlSafe)
		parts++
	}
	s.keyEnd = end
	if header >= 10 && (parts >= 3 || parts == 2 && s.has(start+header, ".eyJ")) {
		s.add(start, end, Secret)
	}
}
