package pseudonym

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// One pool for everybody, so that a name shows neither origin nor gender. Each
// list has 32 words, which a byte picks from without bias.
var (
	givenNames = strings.Fields(`Alex Arden Ari Avery Blair Cameron Casey Dakota Devon Eden Ellis Emery Finley Harper Indy Jamie
		Jules Kai Kendall Logan Marlow Morgan Noor Parker Quinn Remy Riley Rory Rowan Sasha Skyler Tatum`)
	surnames = strings.Fields(`Ashby Barlow Calder Corin Darrow Elwin Farrow Garner Halden Ingram Jarvis Keller Landon Lowell Mercer Norris
		Oakley Orrin Pryor Quill Radley Renner Sayer Sorrel Tarrant Thorne Ulmer Vance Verrin Warden Yardley Zeller`)
	trees = strings.Fields(`Acacia Alder Aspen Beech Birch Cedar Cherry Chestnut Cypress Elm Fir Hawthorn Hazel Hemlock Holly Juniper
		Larch Laurel Linden Magnolia Maple Myrtle Oak Olive Pine Poplar Redwood Sequoia Spruce Sycamore Walnut Willow`)
	trades    = strings.Fields(`Works Group Partners Trading Systems Holdings Services Labs`)
	roads     = strings.Fields(`Street Road Lane Avenue Close Row Way Terrace`)
	townships = strings.Fields(`ford ton field bury haven bridge dale wick`)
)

// Persona is the stand-in for one subject in one scope.
type Persona struct {
	Tag tag.Tag
	// The tag shows the first 50 bits. All else is drawn from byte 8 onwards.
	digest [32]byte
}

func (p Persona) pick(words []string, at int) string { return words[int(p.digest[at])%len(words)] }

// StandIn returns a lifelike value for a namespace, which always shows the tag.
// Emails and phones are from ranges that are reserved for fiction.
func (p Persona) StandIn(namespace catalog.Namespace) string {
	given, surname := p.pick(givenNames, 8), p.pick(surnames, 9)
	number := binary.BigEndian.Uint32(p.digest[16:])
	var text string
	switch namespace {
	case catalog.PersonName:
		text = given + " " + surname
	case catalog.FirstName:
		text = given
	case catalog.LastName:
		text = surname
	case catalog.Email:
		return strings.ToLower(given+"."+surname+".") + string(p.Tag) + "@example.com"
	case catalog.Phone:
		text = fmt.Sprintf("+1 202 555 01%02d", number%100)
	case catalog.OrganisationName:
		text = p.pick(trees, 10) + " " + p.pick(trades, 11)
	case catalog.Street:
		text = fmt.Sprintf("%d %s %s", 1+number/100%200, p.pick(trees, 12), p.pick(roads, 13))
	case catalog.City:
		text = p.pick(trees, 14) + p.pick(townships, 15)
	case catalog.Postcode:
		text = fmt.Sprintf("ZZ%02d %dZZ", number/100%100, number/10000%10)
	case catalog.GovernmentID:
		text = fmt.Sprintf("000-%02d-%04d", number/10000%100, number%10000)
	case catalog.BankAccount:
		text = fmt.Sprintf("ZZ00 0000 %04d %04d", number/10000%10000, number%10000)
	default: // a made-up date or amount would be taken for a fact
		text = string(namespace)
	}
	return text + " (" + string(p.Tag) + ")"
}

// Offset returns the days by which the subject's dates move: 1 to 365, either way.
func (p Persona) Offset() int {
	n := int(binary.BigEndian.Uint32(p.digest[24:]) % 730)
	if n < 365 {
		return n - 365
	}
	return n - 364
}
