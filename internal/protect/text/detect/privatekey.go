package detect

import "strings"

// minKeyLine is the shortest run of base64 that is taken for key material
// wherever it stands in a block.
const minKeyLine = 20

// privateKey reads a PEM or PGP private key, of which either end may be missing.
func (s *scan) privateKey(i int) {
	if i < s.blockEnd || s.at(i+1) != '-' {
		return
	}
	start, end := i, s.armour(i, "BEGIN")
	var hasBody bool
	if end > 0 {
		end, hasBody = s.keyBody(end)
	} else if end = s.armour(i, "END"); end > 0 {
		start = s.keyBodyBefore(i)
		hasBody = start < i
	} else {
		return
	}
	if s.blockEnd = end; hasBody || !s.certain {
		s.add(start, end, Secret)
	}
}

// armour returns the end of a private key's BEGIN or END line at i, or 0.
func (s *scan) armour(i int, word string) int {
	for _, dashes := range [...]string{"-----", "---- "} {
		if !s.has(i, dashes) || !s.has(i+len(dashes), word) {
			continue
		}
		label := s.skipUpTo(i+len(dashes), upper|digit|blank, 48)
		if strings.Contains(s.slice(i, label), "PRIVATE KEY") {
			for n := 0; n < 5 && s.at(label) == '-'; n++ {
				label++
			}
			return label
		}
	}
	return 0
}

// keyBody returns the end of the block whose first line ends at end.
func (s *scan) keyBody(end int) (_ int, hasBody bool) {
	for i := end; ; {
		from := i
		for s.is(i, space) || s.isAny(i, `>",`) || s.has(i, `\n`) || s.has(i, `\r`) {
			if i++; s.at(i-1) == '\\' {
				i++
			}
		}
		if last := s.armour(i, "END"); last > 0 {
			return last, hasBody
		}
		if header := s.armourHeader(i); header > 0 {
			i, end = header, header
			continue
		}
		run := s.skip(i, base64Std)
		ownLine := s.classOf(from, i)&newline != 0 && !s.is(run, blank)
		c := s.classOf(i, run)
		encoded := c&digit != 0 || s.at(run-1) == '=' || c&lower != 0 && s.classOf(min(i+1, run), run)&upper != 0
		// A short run is the last line, or where the block was cut; or prose has resumed.
		isLast := ownLine && s.armour(s.skipUpTo(run, space, 2), "END") > 0
		if run == i || run-i < minKeyLine && !encoded && !isLast && !s.has(i, "MI") {
			return end, hasBody
		}
		hasBody = hasBody || run-i >= minKeyLine
		i, end = run, run
	}
}

// armourHeader returns the end of a line such as "Proc-Type: 4,ENCRYPTED" at i, or 0.
func (s *scan) armourHeader(i int) int {
	for _, name := range [...]string{"Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: "} {
		if s.has(i, name) {
			line := s.slice(i, i+128)
			if n := strings.IndexAny(line, "\r\n\\"); n >= 0 {
				return i + n
			}
			return i + len(name) + strings.IndexByte(line[len(name):]+" ", ' ')
		}
	}
	return 0
}

// keyBodyBefore returns the start of the key material that ends at an END line.
func (s *scan) keyBodyBefore(start int) int {
	for i, last := start, true; ; last = false {
		end := s.skipBack(i, space, 2)
		i = s.skipBack(end, base64Std, end-s.blockEnd)
		if end-i >= minKeyLine {
			start = i
		} else if !last {
			return start
		}
	}
}
