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

// framing is what a stream may carry beyond the records themselves.
const framing = 1 << 20

// receive reads the replies that follow the grant. It applies the call's limit
// itself, and does not count on the orchestrator's.
func receive(stream privacyv1.PrivacyService_ProtectServer, maxBytes int64) ([]engine.Reply, error) {
	var replies []engine.Reply
	for room := maxBytes + framing; ; {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return replies, nil
		} else if err != nil {
			return nil, refusal.Unavailable
		}
		if room -= int64(proto.Size(part)) + 64; room < 0 {
			return nil, refusal.ResponseTooLarge
		}
		switch in := part.GetReply(); {
		case in != nil:
			reply := engine.Reply{
				Source: in.GetSource(), Outcome: source.ParseOutcome(in.GetStatus(), in.GetReason()),
				Records: in.GetRecords(), Truncated: in.GetTruncated(), ResolvedKeys: in.GetResolvedKeys(),
				Resolved: map[catalog.Reference]pseudonym.Subject{},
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
			replies = append(replies, reply)
		case len(replies) > 0:
			last := &replies[len(replies)-1]
			last.Records = append(last.Records, part.GetMoreRecords()...)
		default:
			return nil, refusal.Unavailable
		}
	}
}
