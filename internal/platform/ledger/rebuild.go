package ledger

import (
	"context"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

const (
	// partSubject holds all but the last link of a snapshot that is too large for one message.
	// They become an account's only with the last link, so an interruption loses nothing.
	partSubject = bus.PagePrefix + "part"
	// membersPerCharge keeps each charge of such a snapshot well within a message.
	membersPerCharge = 4096
	// rememberedAccounts bounds the accounts that a rebuild knows it has checked.
	rememberedAccounts = 1 << 14
)

// Rebuild says how to make a damaged ledger whole.
type Rebuild struct {
	// Logged is what the audit log says.
	Logged *Spending
	// Damaged has accounts that a replica could not load.
	Damaged []scope.ID
	// OthersAreWhole says that no other account has lost a charge, so none needs Logged's estimates.
	OthersAreWhole bool
}

// Run gives each account a full snapshot of the larger of what remains and what was logged.
// It then writes a marker, so that no replica reads an earlier message of the log.
//
// It only appends, and never lowers a total, so it can be interrupted and repeated. Its writes
// are unconditional, since NATS refuses to compare with a damaged message. Replicas therefore
// must not be compacting.
func (rb Rebuild) Run(ctx context.Context, conn *bus.Conn) error {
	// A snapshot that covers no message is ignored, so the log must not be empty.
	if _, err := appendTo(ctx, conn, bus.LedgerSubject, &ledgerv1.Batch{Version: version}); err != nil {
		return err
	}
	remains, err := ReadRemains(ctx, conn)
	if err != nil {
		return err
	}
	snapshots, err := conn.Census(ctx, bus.PageStream, "")
	if err != nil {
		return err
	}

	inUse := map[scope.ID]bool{}
	for account := range rb.Logged.accounts {
		inUse[account] = true
	}
	for account := range remains.byAccount {
		inUse[account] = true
	}
	for _, account := range rb.Damaged {
		inUse[account] = true
	}
	for account := range inUse {
		if err := rb.restore(ctx, remains, account); err != nil {
			return err
		}
	}

	// Any other account's snapshot may cover messages that the log has lost. New charges
	// get those numbers again, and would be taken as counted already.
	checked, _ := lru.New[scope.ID, struct{}](rememberedAccounts) // only a size below one is an error
	err = eachMessage(ctx, conn, bus.PageStream, snapshots.FirstSeq, snapshots.LastSeq, func(message bus.Message) error {
		account, parseErr := scope.Parse(strings.TrimPrefix(message.Subject, bus.PagePrefix))
		needsCheck := parseErr == nil && !inUse[account] && !checked.Contains(account)
		if !needsCheck {
			return nil
		}
		checked.Add(account, struct{}{})
		return rb.restore(ctx, remains, account)
	})
	if err != nil {
		return err
	}

	// Replicas check the last snapshot of the stream, so that has to be one that can be read.
	if _, err := appendTo(ctx, conn, partSubject, &snapshot{Version: version}); err != nil {
		return err
	}
	_, err = appendTo(ctx, conn, bus.FiledSubject, &ledgerv1.Batch{Version: version, FiledThrough: remains.end})
	return err
}

// restore writes one account's full snapshot, unless its chain is current and nothing is to be added.
func (rb Rebuild) restore(ctx context.Context, remains *Remains, account scope.ID) error {
	left, err := remains.load(ctx, account)
	if err != nil {
		return err
	}
	isDamaged := slices.Contains(rb.Damaged, account)
	isLogged := rb.Logged.accounts[account] != nil
	if left.isCurrent && !isDamaged && !isLogged {
		return nil
	}
	b := left.balances
	rb.Logged.raise(account, b, isDamaged || !rb.OthersAreWhole)
	b.snapshotThrough = remains.end

	chain := splitSnapshot(account, b)
	previous := uint64(0)
	for i, link := range chain {
		subject := partSubject
		if i == len(chain)-1 {
			subject = snapshotSubject(account)
		}
		link.Previous = previous
		previous, err = appendTo(ctx, remains.bus, subject, link)
		if err != nil {
			return err
		}
	}
	return nil
}

// splitSnapshot returns the links of a chain that stands for all of b, the oldest first.
func splitSnapshot(account scope.ID, b *balances) []*snapshot {
	if full, fits := fullSnapshot(account, b); fits {
		return []*snapshot{full}
	}
	var chain []*snapshot
	room := 0
	for _, whole := range b.asCharges(account) {
		for _, c := range splitCharge(whole) {
			if sizeOf(c) > room {
				depth := uint64(len(chain)) + 1
				chain = append(chain, &snapshot{Version: version, Through: b.snapshotThrough, Depth: depth, SummaryIn: neverFull})
				room = maxMessage
			}
			link := chain[len(chain)-1]
			link.Charges = append(link.Charges, c)
			room -= sizeOf(c)
		}
	}
	return chain
}

// splitCharge divides the members of a snapshot's charge, which has either members or an amount.
func splitCharge(c *ledgerv1.Charge) []*ledgerv1.Charge {
	if len(c.GetMembers()) == 0 {
		return []*ledgerv1.Charge{c}
	}
	var parts []*ledgerv1.Charge
	for members := range slices.Chunk(c.GetMembers(), membersPerCharge) {
		parts = append(parts, &ledgerv1.Charge{Account: c.GetAccount(), Budget: c.GetBudget(), Limit: c.GetLimit(), Members: members})
	}
	return parts
}

func appendTo(ctx context.Context, conn *bus.Conn, subject string, message stored) (uint64, error) {
	data, err := proto.Marshal(message)
	if err != nil {
		return 0, err
	}
	return conn.Append(ctx, subject, data)
}
