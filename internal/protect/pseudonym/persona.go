package pseudonym

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/text/standin"
)

// Where in a subject's digest each choice is drawn from. The tag shows the first
// 50 bits, so the choices start at byte 8 and cannot be worked out from the tag.
const (
	givenNameByte        = 8
	surnameByte          = 9
	organisationTreeByte = 10
	tradeByte            = 11
	streetTreeByte       = 12
	roadByte             = 13
	cityTreeByte         = 14
	townshipByte         = 15
	numberBytes          = 16 // to 19
	offsetBytes          = 24 // to 27
)

// maxOffset is the most days by which a date moves.
const maxOffset = 365

// Persona is the stand-in for one subject in one scope.
type Persona struct {
	Tag    tag.Tag
	digest [32]byte
}

func (p Persona) pick(words []string, digestByte int) string {
	return words[int(p.digest[digestByte])%len(words)]
}

// StandIn returns a lifelike value for a namespace, which always shows the tag.
// Emails and phones are from ranges that are reserved for fiction.
func (p Persona) StandIn(namespace catalog.Namespace) string {
	given := p.pick(standin.GivenNames, givenNameByte)
	surname := p.pick(standin.Surnames, surnameByte)
	number := binary.BigEndian.Uint32(p.digest[numberBytes:])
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
		text = p.pick(standin.Trees, organisationTreeByte) + " " + p.pick(standin.Trades, tradeByte)
	case catalog.Street:
		text = fmt.Sprintf("%d %s %s", 1+number/100%200, p.pick(standin.Trees, streetTreeByte), p.pick(standin.Roads, roadByte))
	case catalog.City:
		text = p.pick(standin.Trees, cityTreeByte) + p.pick(standin.Townships, townshipByte)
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
	draw := binary.BigEndian.Uint32(p.digest[offsetBytes:])
	days := int(draw%(2*maxOffset)) - maxOffset
	if days >= 0 { // zero would show the true date, so it is skipped
		days++
	}
	return days
}
