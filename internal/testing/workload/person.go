package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var (
	firstNames = strings.Fields(`Amelia Bartholomew Chidi Dolores Eamon Fatima Gareth Hannah Ibrahim Josephine Krzysztof Leila Malcolm Niamh
		Oluwaseun Priya Rhiannon Sebastian Tomasz Ursula Vikram Winifred Xiomara Yusuf Zoë`)
	lastNames = strings.Fields(`Abernathy Blackwood Chaudhry Dimitriou Eriksen Fitzgerald Gallagher Hargreaves Iwasaki Jankowski Kavanagh
		Lindqvist MacAllister Nakamura Okonkwo Pemberton Quigley Rasmussen Szczepanski Thistlewood Underhill Villanueva Whitaker Müller`)
	streets = strings.Fields(`Abbey Bridge Castle Dover Eastgate Fulham Grange Harbour Kingsley Marlborough Priory Station`)
	cities  = strings.Fields(`Aberdeen Bristol Cardiff Durham Exeter Glasgow Leeds Manchester Norwich Sheffield`)
)

// Person is everything about one subject, as a function of its id.
type Person struct {
	ID          int
	First, Last string
}

// PersonOf returns the person with an id.
func PersonOf(id int) Person {
	p := Person{ID: id}
	p.First, p.Last = p.pick(firstNames, 0), p.pick(lastNames, 1)
	return p
}

// draw returns the person's own number below n for a trait.
func (p Person) draw(trait, n int) int {
	var source rand.PCG
	source.Seed(uint64(p.ID), uint64(trait)) //nolint:gosec // neither is negative
	return int(source.Uint64()>>1) % n
}

func (p Person) pick(words []string, trait int) string { return words[p.draw(trait, len(words))] }

// Email returns the person's address, which must never reach a caller.
func (p Person) Email() string {
	return fmt.Sprintf("%c.%s%d@example.org", p.First[0]|0x20, strings.ToLower(strings.ReplaceAll(p.Last, "ü", "ue")), p.draw(2, 1000))
}

// Phone returns the person's number, which must never reach a caller.
func (p Person) Phone() string { return fmt.Sprintf("+44 20 7946 %04d", p.draw(3, 10000)) }

// Plan returns a value that passes, by which an answer shows whom it is about.
func (p Person) Plan() string {
	return fmt.Sprintf("plan-%c%c%c", 'a'+p.draw(8, 26), 'a'+p.draw(9, 26), 'a'+p.draw(10, 26))
}

func (p Person) street() string {
	return fmt.Sprintf("%d %s Road", 1+p.draw(4, 200), p.pick(streets, 11))
}

func (p Person) postcode() string { return fmt.Sprintf("LS%d %dQX", 1+p.draw(12, 28), p.draw(13, 10)) }

func (p Person) date(from, years, trait int) string {
	day := p.draw(1000+trait, years*12*28)
	return fmt.Sprintf("%d-%02d-%02d", from+day/(12*28), 1+day/28%12, 1+day%28)
}

// Message returns one of the person's texts, which holds values of theirs.
func (p Person) Message(n int) string {
	if n%2 == 0 {
		return fmt.Sprintf("Hello, this is %s %s. The payment on %s was taken twice and I would like one of them refunded. Please reply to %s rather than by post.",
			p.First, p.Last, p.date(2021, 4, 300+n), p.Email())
	}
	return fmt.Sprintf("Called back and explained that the second charge was only a reservation, which lapses within %d working days. %s was happy with that and needs nothing more.",
		2+p.draw(n, 8), p.First)
}
