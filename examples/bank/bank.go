// Package bank is an example for investigations: a made-up bank with a fraud ring among its
// payments, the REST APIs that serve it, their catalogue, and the tour of `dataprism demo --bank`.
package bank

import (
	"fmt"
	"time"
)

// Bank is all that the bank's four systems hold. Each list is in the order of its ids.
type Bank struct {
	Reps      []Rep
	Customers []Customer
	// Accounts has billing's view of each of Customers.
	Accounts []Account
	Invoices []Invoice
	Payments []Payment
	Tickets  []Ticket
	// Ring has the ids of the ring's members. No system serves it.
	Ring []int
}

// Rep is an employee who looks after customers.
type Rep struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
}

// Customer is a record of the CRM.
type Customer struct {
	ID        int       `json:"id"`
	Name      string    `json:"name"`
	Email     string    `json:"email"`
	Phone     string    `json:"phone"`
	Born      string    `json:"born"`
	Address   string    `json:"address"`
	Country   string    `json:"country"`
	RepID     string    `json:"rep_id"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Account is a customer as billing knows them, which is not always as the CRM does.
type Account struct {
	CustomerID int    `json:"customer_id"`
	Name       string `json:"name"`
	Email      string `json:"email"`
	Address    string `json:"address"`
}

// Invoice is a bill for the bank's fees. Its total is not always the sum of its lines.
type Invoice struct {
	ID         int       `json:"id"`
	CustomerID int       `json:"customer_id"`
	IssuedAt   time.Time `json:"issued_at"`
	Status     string    `json:"status"`
	Lines      []Line    `json:"lines"`
	Total      Pence     `json:"total"`
}

// Line is one fee of an invoice.
type Line struct {
	Item     string `json:"item"`
	Quantity int    `json:"quantity"`
	Price    Pence  `json:"price"`
}

// Payment is a purchase, which has a delivery address, or a payout, which has an IBAN.
type Payment struct {
	ID              string    `json:"id"`
	CustomerID      int       `json:"customer_id"`
	Kind            string    `json:"kind"`
	Amount          Pence     `json:"amount"`
	CreatedAt       time.Time `json:"created_at"`
	Status          string    `json:"status"`
	Country         string    `json:"country"`
	DeviceID        string    `json:"device_id"`
	IP              string    `json:"ip"`
	PayoutIBAN      string    `json:"payout_iban,omitempty"`
	DeliveryAddress string    `json:"delivery_address,omitempty"`
}

// Ticket is a customer's message to the help desk.
type Ticket struct {
	ID         string    `json:"id"`
	CustomerID int       `json:"customer_id"`
	RepID      string    `json:"rep_id"`
	Status     string    `json:"status"`
	OpenedAt   time.Time `json:"opened_at"`
	UpdatedAt  time.Time `json:"updated_at"`
	Body       string    `json:"body"`
}

// Pence is an amount that is not negative.
type Pence int64

// String returns the amount in pounds.
func (p Pence) String() string { return fmt.Sprintf("%d.%02d", p/100, p%100) }

// MarshalJSON writes the amount as a number of pounds.
func (p Pence) MarshalJSON() ([]byte, error) { return []byte(p.String()), nil }
