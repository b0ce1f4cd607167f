package detect

import (
	"strings"
	"testing"
)

// These cases are plain enough that any good weights pass them. test/train measures the rest.
func TestTheTaggerFindsNamesAndAddresses(t *testing.T) {
	d := newDetector(t, Options{})
	for want, texts := range map[Type][]string{
		Person: {
			"Mr «Okonjo» and Dr. «Brown» agreed", "Spoke to «Tavish Quellmore» on Monday", "Regards,\n«Ilsabet»", "«Quellmore» said no",
			"«Mary Green» and «J. R. Tolvane»", "«Anke van der Meer»", "my name is «tavish quellmore»", "PAYMENT FROM «SARAH O'NEIL»",
			"Ask «Mark» first", "«Tavish Quellmore» left. It suits «Quellmore».", "«Anne-Marie McTavish»'s file",
			"Frau «Hollerbach» hat angerufen", "ho parlato con «giulia ferrante» ieri", "Вчера звонил «Иван Петров».",
			`{"card":1,"owner":"«Tavish Quellmore»"}`, "<b>«Tavish Quellmore»</b>", "Ask «Zo%C3%AB Halvorsen» first",
		},
		StreetAddress: {
			"at «221B Baker Street, Flat 2» now", "«12 rue de la Paix»", "in «Hauptstraße 5a»", "«Via del Corso 12»", "«P.O. Box 42»",
			"«350 5th Ave»", "«14 elm road»", "«Berliner Straße 7»", "Send it to «18 Mill Lane, Otley, LS21 3QD» please",
		},
		"": {
			"Payment Failed. Will retry in May. See the Quarterly Report in Salesforce and New York.",
			"We took 3 days to drive 40 miles; 2 Large Boxes. ISBN 978-0-306-40615-7.",
			"Die Rechnung wurde am Montag an die Buchhaltung geschickt.",
			"Essential hypertension (disorder). Acute viral pharyngitis. HTTP 502 from OrderService, ERROR_CODE E1234.",
			"Job 12345678-1234-4234-9234-123456789012 ran at 1790345612886 with 4111 1111 1111 1112.",
			"IL PAGAMENTO DELLA FATTURA È STATO RIFIUTATO DALLA BANCA",
		},
	} {
		for _, marked := range texts {
			checkMarked(t, d.Find, want, marked)
		}
	}
}

func TestPlacesAreRemovedOnlyIfAsked(t *testing.T) {
	checkMarked(t, newDetector(t, Options{}).Find, "", "The parcel went to Rotterdam by rail.")
	checkMarked(t, newDetector(t, Options{Places: true}).Find, Place, "The parcel went to «Rotterdam» by rail.")
}

func TestNeverRemoveBindsOnlyTheTagger(t *testing.T) {
	d := newDetector(t, Options{NeverRemove: []string{"ZOE", "Tavish Quellmore"}})
	checkMarked(t, d.Find, Person, "Ask Zoë or Tavish Quellmore, or else «Mary Quellmore».")
	checkMarked(t, d.Find, Email, "Write to «zoe@example.org» today.")
}

func TestABadEntryOfNeverRemoveIsNamedByItsPlace(t *testing.T) {
	_, err := New(Options{NeverRemove: []string{"fine", strings.Repeat("secret", 50)}})
	if err == nil || !strings.Contains(err.Error(), "never_remove, entry 2") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
