package ledger

import (
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/dataprism-go/dataprism/internal/model/scope"
)

// randomCharges returns one call's charges: to amounts, some of which overdraw, and to sets of members.
func randomCharges(random *rand.Rand, account scope.ID) []Charge {
	var charges []Charge
	for range 1 + random.IntN(3) {
		name := random.IntN(6)
		c := Charge{Budget: Budget{Account: account, Key: Key{1, byte(name & 0xFF)}}, Limit: 20}
		if name < 3 {
			c.Amount = random.Int64N(5)
			c.Overdraws = name == 0
		} else {
			c.Members = []Key{{2, byte(name & 0xFF), byte(random.IntN(40) & 0xFF)}}
		}
		charges = append(charges, c)
	}
	return charges
}

func TestTalliesRaiseAnyEarlierCopyToExactlyWhatWasSpent(t *testing.T) {
	account := scope.ID{7}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		actual := newBalances()
		copied := newBalances()
		copiedAt := random.IntN(60)
		var logged Spending
		for call := range 60 {
			charges := randomCharges(random, account)
			fitted := 0
			for _, c := range charges {
				if call < copiedAt {
					copied.apply(c.encode())
				}
				if !actual.apply(c.encode()).fits {
					break
				}
				fitted++
			}
			tally := &Tally{}
			tally.add(charges, fitted, true)
			if encoded := must(tally.Encode(account)); encoded != nil {
				for _, c := range must(DecodeTally(account, encoded)) {
					logged.Add(c)
				}
			}
		}
		for range 2 {
			logged.raise(account, copied, true)
			for _, totals := range []map[Key]int64{actual.totals, copied.totals} {
				for key := range totals {
					if copied.total(key) != actual.total(key) {
						t.Fatalf("seed %d: %v is %d, and was %d", seed, key, copied.total(key), actual.total(key))
					}
				}
			}
		}
	}
}

func TestAMemberThatLostARaceIsNotPaidFor(t *testing.T) {
	subjects := Budget{Account: scope.ID{7}, Key: Key{1}}
	var logged Spending
	logged.Add(Charge{Budget: subjects, Limit: 1, Members: []Key{{2}}})
	logged.Add(Charge{Budget: subjects, Limit: 1, Members: []Key{{3}}})
	b := newBalances()
	logged.raise(subjects.Account, b, true)
	if b.total(Key{2}) != 1 || b.total(Key{3}) != 0 {
		t.Errorf("totals: %v", b.totals)
	}
}

func TestALargeAccountIsSplitIntoLinksThatAddUp(t *testing.T) {
	whole := newBalances()
	for i := range 40_000 {
		whole.totals[Key{1, byte(i & 0xFF), byte(i >> 8 & 0xFF)}] = int64(1 + i%8/7)
	}
	loaded := newBalances()
	for i, link := range splitSnapshot(scope.ID{7}, whole) {
		if size := proto.Size(link); size > maxMessage {
			t.Errorf("link %d has %d bytes", i, size)
		}
		link.Previous = uint64(i)
		loaded.applySnapshot(link)
	}
	for key, want := range whole.totals {
		if got := loaded.total(key); got != want {
			t.Fatalf("%v is %d, and was %d", key, got, want)
		}
	}
}
