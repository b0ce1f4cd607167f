package server

import (
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

const (
	// framing is what a stream may carry beyond the records themselves.
	framing = 1 << 20
	// partCost is charged for each part, so that a stream of empty ones also ends.
	partCost = 64
)

// receive reads the replies that follow the grant. It applies the call's limit
// itself, and does not count on the orchestrator's.
func receive(stream privacyv1.PrivacyService_ProtectServer, maxBytes int64) ([]engine.Reply, error) {
	var replies []engine.Reply
	room := maxBytes + framing
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return replies, nil
		}
		if err != nil {
			return nil, refusal.Unavailable
		}
		room -= int64(proto.Size(part)) + partCost
		if room < 0 {
			return nil, refusal.ResponseTooLarge
		}

		if reply := part.GetReply(); reply != nil {
			replies = append(replies, replyOf(reply))
			continue
		}
		// Any other part continues the records of the latest reply.
		if len(replies) == 0 {
			return nil, refusal.Unavailable
		}
		latest := &replies[len(replies)-1]
		latest.Records = append(latest.Records, part.GetMoreRecords()...)
	}
}

func replyOf(in *privacyv1.SourceReply) engine.Reply {
	reply := engine.Reply{
		Source:       in.GetSource(),
		Outcome:      source.ParseOutcome(in.GetStatus(), in.GetReason()),
		Records:      in.GetRecords(),
		Truncated:    in.GetTruncated(),
		ResolvedKeys: in.GetResolvedKeys(),
		Resolved:     map[catalog.Reference]pseudonym.Subject{},
	}
	if who := in.GetIdentity(); who != nil {
		reply.Identity = new(engine.SubjectOf(who))
	}
	for _, resolution := range in.GetResolutions() {
		subject := engine.SubjectOf(resolution.GetSubject())
		for _, key := range resolution.GetKeys() {
			reply.Resolved[catalog.Reference{Type: subject.Type, ID: key}] = subject
		}
	}
	return reply
}
