package rest

import (
	"context"
	"crypto/sha256"
	"io"
	"net/textproto"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/envelope"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/httpsource"
)

// maxPosition limits a cursor or a next URL.
const maxPosition = 16 << 10

// pager walks the pages of one list. A position is a URL, a cursor or a page
// number, and empty after the last page.
type pager struct {
	client *httpsource.Client
	list
	// read counts the pages so far, and sent their records.
	read, sent int
	// seen holds the digests of positions, and of pages that are compared by content.
	seen map[digest]bool
	// isScan is set if every page is to be read, whatever max_pages says.
	isScan bool
	// claims is what the pages of a scan have said about the whole list.
	claims envelope.Claims
}

type digest [sha256.Size]byte

func newPager(client *httpsource.Client, l list, isScan bool) *pager {
	return &pager{client: client, list: l, seen: map[digest]bool{}, isScan: isScan}
}

func (p *pager) atLimit() bool { return !p.isScan && p.read >= p.paging.MaxPages }

func (p *pager) first(ctx context.Context, room int64) (*httpsource.Response, error) {
	position := ""
	if p.paging != nil && p.paging.By == connector.ByPage {
		position = strconv.Itoa(p.paging.First)
	}
	return p.client.Do(ctx, p.request(position, room))
}

func (p *pager) get(ctx context.Context, previous *httpsource.Response, position string, room int64) (*httpsource.Response, error) {
	if p.paging.By == connector.ByCursor || p.paging.By == connector.ByPage {
		return p.client.Continue(ctx, previous, p.request(position, room))
	}
	return p.client.Follow(ctx, previous, position, room)
}

func (p *pager) request(position string, room int64) httpsource.Request {
	l := p.list
	switch {
	case position == "":
	case !p.paging.InBody:
		l = l.withParam(p.paging.Param, position)
	case p.paging.By == connector.ByPage:
		l = l.withMember(p.paging.Param, position)
	default:
		l = l.withMember(p.paging.Param, quote(position))
	}
	req := httpsource.Request{Target: l.target, MaxBytes: room}
	if l.body != "" {
		req.Body = []byte(l.body)
	}
	return req
}

// after returns the position that follows a page.
func (p *pager) after(current *page) (string, error) {
	p.read++
	p.sent += len(current.Sent)
	current.Envelope.AddHeader(textproto.MIMEHeader(current.Header), p.sent)
	if p.paging == nil {
		return "", nil
	}
	if p.isScan {
		p.claims.Add(current.Envelope, p.paging.More)
	}
	// A source that ignores the position sends the same page again. Page numbers never
	// repeat, and a source may make up a new cursor each time, so only the content shows that.
	comparesContent := p.isScan || p.paging.By == connector.ByPage
	if comparesContent && len(current.Sent) > 0 {
		isNew := p.note(digestOf(current.Sent))
		if !isNew {
			return "", source.PagingBroken
		}
	}
	saysMore := len(p.paging.More) > 0
	if saysMore {
		more, err := current.only(p.paging.More)
		if err != nil || more == nil || more.Kind != jsontree.Bool {
			return "", source.PagingBroken
		}
		if more.Text == "false" {
			return "", nil
		}
	}
	position, err := p.position(current, saysMore)
	isMissing := position == "" && saysMore
	if err != nil || isMissing || len(position) > maxPosition {
		return "", source.PagingBroken
	}
	isNew := p.note(sha256.Sum256([]byte(position)))
	if !isNew {
		return "", source.PagingBroken
	}
	return position, nil
}

func (p *pager) note(d digest) (isNew bool) {
	isNew = !p.seen[d]
	p.seen[d] = true
	return isNew
}

func (p *pager) position(current *page, saysMore bool) (string, error) {
	switch p.paging.By {
	case connector.ByLink:
		return envelope.NextLink(textproto.MIMEHeader(current.Header))
	case connector.ByFHIR:
		return nextOfBundle(current)
	case connector.ByPage:
		// A short page proves nothing: a source may cap the size that was asked for.
		if len(current.Sent) == 0 && !saysMore {
			return "", nil
		}
		return strconv.Itoa(p.paging.First + p.read), nil
	}
	next, err := current.only(p.paging.Next)
	switch {
	case err != nil || next == nil || next.IsAbsent() || next.Kind == jsontree.Bool && next.Text == "false":
		return "", err
	case next.Kind != jsontree.String && next.Kind != jsontree.Number, next.Repaired:
		return "", source.PagingBroken
	}
	return next.Text, nil
}

// endsEarly reports whether the source has more than the pages up to this last one.
func (p *pager) endsEarly(last *page) bool {
	header := textproto.MIMEHeader(last.Header)
	if last.Partial && !envelope.IsWholeRange(header, p.sent) {
		return true
	}
	// A scan takes the source's word over its paging, since many stop at a fixed depth.
	if p.claims.Exceed(p.sent, p.read) {
		return true
	}
	// Paging that has led to a second page is known to work. Otherwise the
	// catalogue has none, or it may look for the next page in the wrong place.
	return p.read == 1 && last.Envelope.ShowsMore()
}

// only returns the value that a path leads to, or nil. Several are an error.
func (p *page) only(path []string) (found *jsontree.Node, err error) {
	for i := range p.documents {
		for value := range p.documents[i].At(path) {
			if found != nil {
				return nil, source.PagingBroken
			}
			found = value
		}
	}
	return found, nil
}

func nextOfBundle(p *page) (string, error) {
	if kind, _ := p.only([]string{"resourceType"}); kind == nil || kind.Text != "Bundle" {
		return "", source.PagingBroken
	}
	for link := range p.documents[0].At([]string{"link"}) {
		if relation := link.Member("relation"); relation != nil && relation.Text == "next" {
			if address := link.Member("url"); address != nil && address.Kind == jsontree.String && !address.IsAbsent() {
				return address.Text, nil
			}
			return "", source.PagingBroken
		}
	}
	return "", nil
}

func digestOf(records []*jsontree.Node) digest {
	hash := sha256.New()
	for _, record := range records {
		_, _ = io.WriteString(hash, record.Text) // a hash never fails
	}
	return digest(hash.Sum(nil))
}
