package scrub

// The shortest and the longest IBAN.
const (
	minIBAN = 15
	maxIBAN = 34
)

// ibanLayouts says how countries divide what follows the check digits into bank, branch,
// account number and national check digits. The last field takes what the widths leave.
var ibanLayouts = []struct {
	widths    []int
	countries []string
}{
	{[]int{2}, []string{"EE", "FK", "GE", "MD", "SA", "SD"}},
	{[]int{3}, []string{"AE", "KZ", "LU", "OM", "SE", "VA"}},
	{[]int{5}, []string{"AT", "CH", "LI", "LT"}},
	{[]int{6}, []string{"FI", "TR", "UA"}},
	{[]int{7}, []string{"HR"}},
	{[]int{8}, []string{"AL", "DE", "PL"}},
	{[]int{3, 3}, []string{"IL", "LY"}},
	{[]int{3, 4}, []string{"GR"}},
	{[]int{3, 5}, []string{"CY"}},
	{[]int{3, 7}, []string{"BE"}},
	{[]int{3, 10}, []string{"MK"}},
	{[]int{3, 13}, []string{"ME", "RS"}},
	{[]int{3, 14}, []string{"TL"}},
	{[]int{4, 3}, []string{"IQ", "SO"}},
	{[]int{4, 4}, []string{"AD", "BY", "EG", "JO"}},
	{[]int{4, 5}, []string{"MT"}},
	{[]int{4, 6}, []string{"BG", "CZ", "GB", "IE", "NO", "SK"}},
	{[]int{4, 10}, []string{"XK"}},
	{[]int{5, 8}, []string{"SI"}},
	{[]int{8, 8}, []string{"HU"}},
	{[]int{9, 5}, []string{"RU"}},
	{[]int{1, 5, 5}, []string{"IT", "SM"}},
	{[]int{2, 3, 13}, []string{"TN"}},
	{[]int{3, 3, 8}, []string{"BA"}},
	{[]int{4, 2, 6}, []string{"IS"}},
	{[]int{4, 4, 2}, []string{"ES"}},
	{[]int{4, 4, 11}, []string{"AO", "PT", "ST"}},
	{[]int{4, 4, 12}, []string{"MU"}},
	{[]int{4, 4, 16}, []string{"SC"}},
	{[]int{5, 5, 11}, []string{"BI", "DJ", "FR", "MC", "MR"}},
	{[]int{8, 5, 10}, []string{"BR"}},
}

// usualIBANWidths is for all other countries: a bank code of four characters, then the account number.
var usualIBANWidths = []int{4}

var ibanWidths = func() map[string][]int {
	byCountry := map[string][]int{}
	for _, layout := range ibanLayouts {
		for _, country := range layout.countries {
			byCountry[keyOf(country)] = layout.widths
		}
	}
	return byCountry
}()

// ibanFields splits what has the form of an IBAN into its country, its check digits and
// its country's fields. The checksum is not tested: a mistyped IBAN still holds an account number.
func ibanFields(value string) ([]string, bool) {
	if len(value) < minIBAN {
		return nil, false
	}
	key := keyOf(value)
	if len(key) < minIBAN || len(key) > maxIBAN {
		return nil, false
	}
	country, check, rest := key[:2], key[2:4], key[4:]
	if !isLetter(country[0]) || !isLetter(country[1]) || !allDigits(check) {
		return nil, false
	}
	widths, isListed := ibanWidths[country]
	if !isListed {
		widths = usualIBANWidths
	}
	fields := []string{country, check}
	for _, width := range widths {
		if width >= len(rest) {
			break
		}
		fields = append(fields, rest[:width])
		rest = rest[width:]
	}
	return append(fields, rest), true
}
