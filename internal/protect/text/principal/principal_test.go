package principal

import "testing"

func wantBothWays(t *testing.T, a, b string, want bool) {
	t.Helper()
	if MightBeSame(a, b) != want || MightBeSame(b, a) != want {
		t.Errorf("%q and %q: want %v", a, b, want)
	}
}

func TestTheNamesOfOneAccountMightBeTheSame(t *testing.T) {
	for _, name := range []string{
		"cas", "CAS", "cas@bank.test", "Cas+alerts@Bank.Test", "cas@other.test", `BANK\cas`, "auth0|cas", "samlp|bank|cas@bank.test",
		"i:0#.f|membership|cas@bank.test", "live.com#cas@bank.test", "cas_bank.test#EXT#@tenant.onmicrosoft.test",
		"mailto:cas@bank.test", "https://idp.test/users/cas", "f:1c0e:cas", "CN=Cas,OU=Staff,DC=bank", "cas/admin@BANK.TEST",
		"ｃａｓ＠bank.test", "ca\u200ds", "ca\u017f", "ça\u0301s", " cas ",
	} {
		for _, other := range []string{"cas", "cas@bank.test", `BANK\CAS`} {
			wantBothWays(t, name, other, true)
		}
		wantBothWays(t, name, "bo@bank.test", false)
	}
	for a, b := range map[string]string{
		"auth0_123": "auth0|123", "123": "auth0|123", "cas_bank.test": "cas@bank.test", "Cas Smit": "cas.smit@bank.test",
		"{0A1B-2C}": "0a1b2c", "Straße": "STRASSE", "🙂": "🙂",
	} {
		wantBothWays(t, a, b, true)
	}
}

func TestColleaguesAreTwoPeople(t *testing.T) {
	for a, b := range map[string]string{
		"cas": "casper", "cas@bank.test": "lucas@bank.test", "cas.smit@bank.test": "cas.jansen@bank.test", "bank": "cas@bank.test",
		"auth0|123": "auth0|1234", `BANK\cas`: `BANK\bo`, "cas/admin@BANK.TEST": "bo/admin@BANK.TEST",
		"CN=Cas,OU=Staff": "CN=Bo,OU=Staff", "https://idp.test/users/1": "https://idp.test/users/2",
		"cas_bank.test#EXT#@t.test": "bo_bank.test#EXT#@t.test", "+15550101": "+15550102", "cas+a@bank.test": "bo+a@bank.test",
		"王伟": "王芳", "🙂": "🙃",
	} {
		wantBothWays(t, a, b, false)
	}
}
