package placeholder

import "testing"

func TestIs(t *testing.T) {
	for value, want := range map[string]bool{
		"Unknown": true, "N/A": true, "n.a.": true, "Deleted User": true, "000-000": true, "Usunięty użytkownik": true, "غير معروف": true,
		"A. Guest": false, "Edith Guest": false, "Li Na": false, "User 17": false,
	} {
		if Is(value) != want {
			t.Errorf("Is(%q) is not %t", value, want)
		}
	}
}
