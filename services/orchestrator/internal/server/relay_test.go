package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/inflight"
)

// echo is a privacy service that answers with the grant and the records that it has read.
type echo struct {
	privacyv1.UnimplementedPrivacyServiceServer
	// maxParts is where it stops reading, and fails with err if that is set.
	maxParts int
	err      error
}

func (e echo) Protect(stream privacyv1.PrivacyService_ProtectServer) error {
	var read []byte
	for range e.maxParts {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		read = append(read, part.GetGrant()...)
		read = append(read, part.GetReply().GetRecords()...)
		read = append(read, part.GetMoreRecords()...)
	}
	if e.err != nil {
		return e.err
	}
	return stream.SendAndClose(&privacyv1.ProtectResponse{SealedOutcome: read})
}

// repeating sends the same records a number of times, and counts those that were taken.
type repeating struct {
	records     []byte
	times, sent int
}

func (r *repeating) Stream(_ context.Context, _ *grantv1.Plan, _ *inflight.Holding, send func(*privacyv1.SourceReply) error) error {
	for ; r.sent < r.times; r.sent++ {
		if err := send(&privacyv1.SourceReply{Records: r.records}); err != nil {
			return err
		}
	}
	return nil
}

func relayTo(t *testing.T, privacy echo, sources streamer) ([]byte, error) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	service := grpc.NewServer(grpc.MaxRecvMsgSize(chunkSize + 1024))
	privacyv1.RegisterPrivacyServiceServer(service, privacy)
	go func() { _ = service.Serve(listener) }()
	defer service.Stop()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	out := &relay{privacy: privacyv1.NewPrivacyServiceClient(conn), sealedGrant: []byte("grant")}
	answer, err := out.protect(t.Context(), sources, nil)
	return answer.GetSealedOutcome(), err
}

func TestPrivacyGetsTheGrantAndThenEveryByte(t *testing.T) {
	large := bytes.Repeat([]byte("1234567"), chunkSize/4)
	for _, times := range []int{0, 2} {
		got, err := relayTo(t, echo{maxParts: 100}, &repeating{records: large, times: times})
		want := append([]byte("grant"), bytes.Repeat(large, times)...)
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d replies: got %d bytes and %v", times, len(got), err)
		}
	}
}

func TestAnEarlyAnswerEndsTheStreamAndIsReturned(t *testing.T) {
	for _, refusal := range []error{nil, status.Error(codes.PermissionDenied, "the grant is spent")} {
		sources := &repeating{records: make([]byte, chunkSize), times: 1000}
		got, err := relayTo(t, echo{maxParts: 1, err: refusal}, sources)
		if status.Code(err) != status.Code(refusal) || sources.sent == sources.times {
			t.Errorf("got %v after %d replies", err, sources.sent)
		}
		if refusal == nil && string(got) != "grant" {
			t.Errorf("got the answer %q", got)
		}
	}
}
