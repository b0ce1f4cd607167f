package server

import (
	"context"
	"errors"
	"io"
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/inflight"
)

// chunkSize keeps each message well within gRPC's limit.
const chunkSize = 1 << 20

// streamer is the fan-out, as the relay uses it.
type streamer interface {
	Stream(ctx context.Context, plan *grantv1.Plan, held *inflight.Holding, send func(*privacyv1.SourceReply) error) error
}

// relay carries one call's replies to privacy.
type relay struct {
	privacy     privacyv1.PrivacyServiceClient
	sealedGrant []byte
	held        *inflight.Holding
	// stream is nil until there is something to send, so that privacy holds nothing for a call that only waits.
	stream privacyv1.PrivacyService_ProtectClient
}

// protect sends privacy each reply as the sources give it, and returns privacy's answer.
func (r *relay) protect(ctx context.Context, sources streamer, plan *grantv1.Plan) (*privacyv1.ProtectResponse, error) {
	err := sources.Stream(ctx, plan, r.held, func(reply *privacyv1.SourceReply) error { return r.send(ctx, reply) })
	if err == nil {
		err = r.open(ctx) // even a call without replies gets its outcome from privacy
	}
	// A stream that privacy has answered early takes no more, and CloseAndRecv returns that answer.
	hasAnswered := r.stream != nil && errors.Is(err, io.EOF)
	if err != nil && !hasAnswered {
		return nil, err
	}
	return r.stream.CloseAndRecv()
}

// open begins the stream with the grant, unless it has begun already.
func (r *relay) open(ctx context.Context) error {
	if r.stream != nil {
		return nil
	}
	stream, err := r.privacy.Protect(ctx)
	if err != nil {
		return err
	}
	r.stream = stream
	return stream.Send(&privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_Grant{Grant: r.sealedGrant}})
}

// send blocks while gRPC's flow control says that privacy is behind.
func (r *relay) send(ctx context.Context, reply *privacyv1.SourceReply) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	for _, part := range partsOf(reply) {
		if err := r.stream.Send(part); err != nil {
			return err
		}
	}
	return nil
}

// partsOf returns the messages of a reply. Records beyond its first chunk are cut
// from it, and follow it in messages of their own.
func partsOf(reply *privacyv1.SourceReply) []*privacyv1.ProtectRequest {
	records := reply.GetRecords()
	split := min(len(records), chunkSize)
	reply.Records = records[:split]
	parts := []*privacyv1.ProtectRequest{{Part: &privacyv1.ProtectRequest_Reply{Reply: reply}}}
	for chunk := range slices.Chunk(records[split:], chunkSize) {
		parts = append(parts, &privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_MoreRecords{MoreRecords: chunk}})
	}
	return parts
}
