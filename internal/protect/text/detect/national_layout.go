package detect

// letteredLayouts are so unlike any other code that they need no label or checksum.
var letteredLayouts = [...]string{
	"AAAAAA99A99A999A",   // an Italian codice fiscale
	"AAAA999999AAAAAA99", // a Mexican CURP
	"AAAA999999AAAAAAA9", // the same, from the year 2000
}

// idByLayout reads a national number that is the whole run of letters and digits at [start, end).
func (s *scan) idByLayout(start, end int) bool {
	isID := isChineseID(s.slice(start, end))
	for _, layout := range &letteredLayouts {
		isID = isID || (end-start == len(layout) && s.fits(start, layout))
	}
	if isID {
		s.add(start, end, IDNumber)
	}
	return isID
}

// isChineseID tests a resident's number by its century of birth and its check character (ISO 7064 MOD 11-2).
func isChineseID(code string) bool {
	const length = 18
	if len(code) != length || (code[6:8] != "19" && code[6:8] != "20") {
		return false
	}
	sum := 0
	for _, c := range []byte(code[:length-1]) {
		if classes[c]&digit == 0 {
			return false
		}
		sum = (sum + int(c-'0')) * 2 % 11
	}
	return oneOf(code[length-1], "10X98765432"[sum:sum+1])
}
