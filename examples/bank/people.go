package bank

import (
	"fmt"
	"math/big"
	"strings"
	"time"
)

// None of these words is one that a stand-in is made of, so a test can tell a leak from a pseudonym.
var (
	givenNames = strings.Fields(`Agnes Anton Beatrix Bruno Carmen Cedric Dagmar Dmitri Edith Enzo Farida Felix Greta Gustav Hanna Hugo
		Imogen Ivan Jolanta Jonas Katrin Kwame Leila Lorenzo Marta Matteo Nadia Niall Odile Oskar Priya Pavel Renata Rafael Sabine Stefan
		Tamsin Tomas Ursula Viktor`)
	surnames = strings.Fields(`Abernook Baskerdale Brindlecombe Castellorn Cobbleigh Dravenko Dunmarrow Eskelund Fennimark Folgarth
		Galdermann Grisholt Hallowick Hesketon Ilvanen Jarnefeld Kestrelli Kovarnik Lindqvarn Lomberdy Maddrell Montevaro Nettlebeck
		Novarski Okerlund Ostrevant Pellingrew Prendervale Quarrendon Rathbourne Rusnakov Saltonby Stavrelli Tolliverne Trevanock
		Umberleigh Valdorini Vesterlin Wickerby Wolfendahl Yarnovic Zabrenko`)
	streets = strings.Fields(`Bellfounder Candlewright Chandlery Coopergate Drovers Farthingale Glovemaker Haywain Inkwell Lamplighter
		Maltings Netmender Ropewalk Saddlers Tanyard Wheelwright`)
	towns = strings.Fields(`Brackenmouth Culverstow Eddismoor Gannetby Harlowmere Ottermarsh Pennyhithe Tessingham`)

	countries = strings.Fields(`GB IE DE FR NL ES PL PT`)
	// These domains are reserved for examples, and these prefixes, of a thousand numbers each, for drama.
	mailDomains   = strings.Fields(`example.com example.net example.org`)
	phonePrefixes = []string{"+44 20 7946 0", "+44 161 496 0"}
)

// housesPerStreet makes room for more addresses than there are customers.
const housesPerStreet = 40

func (g *generator) addReps() {
	for i, at := range g.random.Perm(len(surnames))[:repCount] {
		name := pick(g, givenNames) + " " + surnames[at]
		rep := Rep{ID: fmt.Sprintf("REP-%02d", i+1), Name: name, Email: mailbox(name) + "@bank.example"}
		g.bank.Reps = append(g.bank.Reps, rep)
	}
}

func (g *generator) addCustomers() {
	addresses := g.random.Perm(len(streets) * len(towns) * housesPerStreet)
	for i, phone := range g.random.Perm(customerCount) {
		name := pick(g, givenNames) + " " + pick(g, surnames)
		born := time.Date(1935, time.January, 1+g.random.IntN(70*365), 0, 0, 0, 0, time.UTC)
		customer := Customer{
			ID:        i + 1,
			Name:      name,
			Email:     fmt.Sprintf("%s%d@%s", mailbox(name), phone, pick(g, mailDomains)),
			Phone:     fmt.Sprintf("%s%03d", phonePrefixes[phone/1000], phone%1000),
			Born:      born.Format(time.DateOnly),
			Address:   address(addresses[i]),
			Country:   pickEarly(g, countries),
			RepID:     pickEarly(g, g.bank.Reps).ID,
			UpdatedAt: g.within(history),
		}
		formerAddress := address(addresses[customerCount+i])
		g.bank.Customers = append(g.bank.Customers, customer)
		g.bank.Accounts = append(g.bank.Accounts, g.accountOf(customer, formerAddress))
	}
}

// accountOf copies a customer into billing, with the faults that such copies have.
func (g *generator) accountOf(customer Customer, formerAddress string) Account {
	account := Account{CustomerID: customer.ID, Name: customer.Name, Email: customer.Email, Address: customer.Address}
	given, surname, _ := strings.Cut(customer.Name, " ")
	switch g.random.IntN(20) {
	case 0:
		account.Address = formerAddress
	case 1:
		account.Address = strings.ToUpper(customer.Address)
	case 2:
		account.Name = given[:1] + ". " + surname
	case 3:
		account.Email = "old." + customer.Email
	}
	return account
}

func mailbox(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", ".")) }

// address returns a different address for each number.
func address(number int) string {
	street := streets[number%len(streets)]
	town := towns[number/len(streets)%len(towns)]
	house := 1 + number/len(streets)/len(towns)
	return fmt.Sprintf("%d %s Street, %s", house, street, town)
}

// iban returns an IBAN with a valid checksum, at a bank and a branch that do not exist.
func iban(account int) string {
	const (
		bankCode         = "DEMO"
		bankCodeInDigits = "13142224"
		countryInDigits  = "1611"
	)
	number := fmt.Sprintf("000000%08d", account)
	rearranged, _ := new(big.Int).SetString(bankCodeInDigits+number+countryInDigits+"00", 10) // it has only digits
	remainder := rearranged.Mod(rearranged, big.NewInt(97)).Int64()
	return fmt.Sprintf("GB%02d%s%s", 98-remainder, bankCode, number)
}

// inGroups writes an IBAN as it is printed.
func inGroups(iban string) string {
	var groups []string
	for start := 0; start < len(iban); start += 4 {
		groups = append(groups, iban[start:min(start+4, len(iban))])
	}
	return strings.Join(groups, " ")
}
