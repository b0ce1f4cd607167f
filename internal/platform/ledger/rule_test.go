package ledger

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
)

func TestTheRuleForWhetherAChargeFits(t *testing.T) {
	plain := &ledgerv1.Charge{Limit: 10}
	overdraws := &ledgerv1.Charge{Limit: 10, Overdraws: true}
	chained := &ledgerv1.Charge{Limit: 10, Overdraws: true, Chained: true}
	for name, c := range map[string]struct {
		charge *ledgerv1.Charge
		standing
		want verdict
	}{
		"below the limit":                   {plain, standing{spent: 3, cost: 2}, verdict{fits: true, spend: 2}},
		"exactly to the limit":              {plain, standing{spent: 3, cost: 7}, verdict{fits: true, spend: 7}},
		"one over the limit":                {plain, standing{spent: 3, cost: 8}, verdict{}},
		"a sum that would overflow":         {plain, standing{spent: 3, cost: math.MaxInt64}, verdict{}},
		"free, at the limit":                {plain, standing{spent: 10}, verdict{fits: true}},
		"free, past a lowered limit":        {plain, standing{spent: 15}, verdict{fits: true}},
		"an overdraft takes what is left":   {overdraws, standing{spent: 3, cost: 8}, verdict{spend: 7}},
		"an overdraft that is not needed":   {overdraws, standing{spent: 3, cost: 2}, verdict{fits: true, spend: 2}},
		"an overdraft never refunds":        {overdraws, standing{spent: 15, cost: 1}, verdict{}},
		"unchained, after a refusal":        {plain, standing{cost: 1, previousRefused: true}, verdict{fits: true, spend: 1}},
		"chained, after a fit":              {chained, standing{cost: 1}, verdict{fits: true, spend: 1}},
		"chained, after a refusal":          {chained, standing{cost: 1, previousRefused: true}, verdict{}},
		"chained and free, after a refusal": {chained, standing{previousRefused: true}, verdict{}},
		"a void charge does not overdraw":   {chained, standing{cost: 11, previousRefused: true}, verdict{}},
	} {
		if got := decide(c.charge, c.standing); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAMemberIsPaidForOnceAndOnlyIfItsChargeFits(t *testing.T) {
	b := newBalances()
	subjects := budget(1, 0)
	for _, step := range []struct {
		members []string
		want    verdict
	}{
		{[]string{"a"}, verdict{fits: true, spend: 1}},
		{[]string{"b", "c"}, verdict{}},
		{[]string{"a", "c"}, verdict{fits: true, spend: 1}},
		{[]string{"b"}, verdict{}},
		{[]string{"a", "c"}, verdict{fits: true}},
	} {
		c := Charge{Budget: subjects, Limit: 2}
		for _, member := range step.members {
			c.Members = append(c.Members, KeyOf(member))
		}
		if got := b.apply(c.encode()); got != step.want {
			t.Errorf("%v: got %+v, want %+v", step.members, got, step.want)
		}
	}
}

func requestOf(charges ...Charge) *request {
	req := &request{}
	for _, c := range charges {
		req.charges = append(req.charges, c.encode())
	}
	return req
}

func TestALostRaceVoidsLaterChargesToTheSameAccountOnly(t *testing.T) {
	contested := Charge{Budget: budget(1, 0), Limit: 1, Amount: 1}
	sameAccount := Charge{Budget: budget(1, 1), Limit: 9, Amount: 1}
	otherAccount := Charge{Budget: budget(2, 0), Limit: 9, Amount: 1}
	accounts := map[scope.ID]*balances{contested.Account: newBalances(), otherAccount.Account: newBalances()}

	first := requestOf(contested, otherAccount, sameAccount)
	second := requestOf(contested, otherAccount)
	proposals := propose(accounts, []*request{first, second})
	if first.fitted != 3 || second.fitted != 0 {
		t.Fatalf("%d and %d seem to fit, want 3 and 0", first.fitted, second.fitted)
	}

	if winner := accounts[contested.Account].apply(contested.encode()); !winner.fits {
		t.Fatal("proposing spent the budget")
	}
	var fits []bool
	for _, p := range proposals {
		v := accounts[accountOf(p.charge())].apply(p.charge())
		fits = append(fits, v.fits)
	}
	if want := []bool{false, true, false}; !slices.Equal(fits, want) {
		t.Errorf("got %v, want %v", fits, want)
	}
}

func TestAFullSnapshotRestoresTheSameTotals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	account := budget(1, 0).Account
	b := newBalances()
	for range 500 {
		name := random.IntN(30)
		c := Charge{Budget: budget(1, name), Limit: int64(name), Amount: random.Int64N(3)}
		switch name % 3 {
		case 0:
			c.Members = []Key{KeyOf(fmt.Sprint("member", random.IntN(100)))}
		case 1:
			c.Lapses = time.Unix(100, 0)
		}
		b.apply(c.encode())
	}
	full, fits := fullSnapshot(account, b)
	if !fits {
		t.Fatal("the snapshot is too large")
	}
	restored := newBalances()
	restored.apply(Charge{Budget: budget(1, 29), Limit: 1, Amount: 1}.encode()) // a full snapshot replaces this
	restored.applySnapshot(full)
	for key, want := range b.totals {
		if got := restored.total(key); got != want {
			t.Errorf("a total of %d was restored as %d", want, got)
		}
	}
	restored.forgetLapsed(time.Unix(101, 0))
	for name := 1; name < 30; name++ {
		forgotten := restored.total(budget(1, name).Key) == 0
		if lapses := name%3 == 1; forgotten != lapses {
			t.Errorf("budget %d: forgotten is %t", name, forgotten)
		}
	}
}
