package scrub

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// One system pads an id with zeros and the next does not, so C-0482 and C-482 are sought
// as one. Where both are known, they may be two subjects, and each keeps its own spelling.

// maxPrefixUnits is how many units may stand before an id's padded number, as in INV-2024-0017.
const maxPrefixUnits = 2

func isCode(kind Kind) bool { return kind == ID || kind == Identifier }

// addUnpadded indexes each known code without the zeros that pad its last number. The
// values as they are written have to be indexed and sorted first.
func (x *index) addUnpadded() {
	unpadded := map[int]string{} // by index of x.known
	for i, k := range x.known {
		if !isCode(k.Kind) || k.dropped {
			continue
		}
		prefix := strings.TrimRight(k.Value, "0123456789")
		padded := k.Value[len(prefix):]
		number := strings.TrimLeft(padded, "0")
		if number == padded || number == "" {
			continue
		}
		spelling := keyOf(prefix + number)
		isAnotherValue := len(x.entriesOf(spelling)) > 0
		needsLabel := len(spelling) < minUnlabelled // which then tells the two apart
		if !isAnotherValue || needsLabel {
			unpadded[i] = prefix + number
		}
	}
	if len(unpadded) == 0 {
		return
	}
	for _, i := range slices.Sorted(maps.Keys(unpadded)) {
		k := x.known[i]
		k.Value = unpadded[i]
		x.addValue(k, x.whole(i))
	}
	x.sortKeys()
}

// paddedAt returns the known code that starts at a unit, if the text pads its last number with zeros.
func (m matcher) paddedAt(first int) (match, bool) {
	for last := first; last < len(m.units) && last <= first+maxPrefixUnits; last++ {
		u := &m.units[last]
		if u.from == u.to || m.flat[u.from] != '0' {
			continue
		}
		prefix := m.flat[m.units[first].from:u.from]
		number := bytes.TrimLeft(m.flat[u.from:u.to], "0")
		found := match{first: first, last: last}
		ok := false
		for _, e := range m.entriesOf(string(prefix) + string(number)) {
			if isCode(e.kind) && !e.keep && m.acceptsPadded(e, first, last) {
				found = m.with(found, ok, e)
				ok = true
			}
		}
		if ok {
			return found, true
		}
	}
	return match{}, false
}

// acceptsPadded needs no label before 0000000042, since no count or price is written so.
func (m matcher) acceptsPadded(e entry, first, last int) bool {
	start := m.units[first].start
	isFraction := at(m.text, start-1) == '.' && isDigit(at(m.text, start-2))
	if isFraction {
		return false
	}
	// In 2024-03-05 and 09:05 the zero pads no id.
	if last > first && m.units[last].to-m.units[last].from <= 2 && allDigits(m.word(last-1)) {
		return false
	}
	isLong := m.units[last].to-m.units[first].from >= distinctive
	return isLong || m.accepts(e, first, last)
}
