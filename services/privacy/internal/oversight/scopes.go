package oversight

import (
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
)

const maxScopes = 100

// CloseScope implements the gRPC method.
func (s *Server) CloseScope(ctx context.Context, req *oversightv1.CloseScopeRequest) (*oversightv1.CloseScopeResponse, error) {
	err := s.act(ctx, auditlog.ScopeClose, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) error {
		return s.closeScope(ctx, event, req.GetScopeId())
	})
	return &oversightv1.CloseScopeResponse{}, err
}

// closeScope returns nil once every replica refuses the scope's calls.
func (s *Server) closeScope(ctx context.Context, event *auditlog.Event, stated string) error {
	id, err := scope.Parse(strings.TrimSpace(stated))
	if err != nil {
		return invalidArgument
	}
	event.Scope = id.String()
	event.Target = auditlog.Target{Kind: auditlog.TargetScope, Name: id.String()}
	if err := s.Gate().Record(ctx, *event); err != nil {
		return err
	}
	// Closing is two writes, and must not stop between them if the caller hangs up.
	if err := s.State.Close(context.WithoutCancel(ctx), id); err != nil {
		return err
	}
	awaitLeases(ctx)
	return nil
}

// ListScopes implements the gRPC method.
func (s *Server) ListScopes(ctx context.Context, req *oversightv1.ListScopesRequest) (*oversightv1.ListScopesResponse, error) {
	var only *scope.ID
	if req.GetScopeId() != "" {
		id, err := scope.Parse(req.GetScopeId())
		if err != nil {
			return nil, s.refuse(invalidArgument).Err()
		}
		only = &id
	}
	uses, err := s.State.Uses(ctx, only, maxScopes)
	if err != nil {
		return nil, s.refuse(err).Err()
	}
	limits := s.Gate().Policy.Limits
	res := &oversightv1.ListScopesResponse{}
	for _, use := range uses {
		res.Scopes = append(res.Scopes, &oversightv1.ScopeUse{
			ScopeId:             use.ID.String(),
			CaseId:              use.Case,
			Principal:           use.Principal,
			Opened:              timestamppb.New(use.Opened),
			Ends:                timestamppb.New(use.Ends),
			Closed:              use.Closed,
			Subjects:            use.Subjects,
			SubjectsLimit:       limits.SubjectsPerScope,
			Bytes:               use.Bytes,
			BytesLimit:          int64(limits.BytesPerScope),
			ScannedRecords:      use.Scanned,
			ScannedRecordsLimit: limits.ScannedRecordsPerScope,
		})
	}
	return res, nil
}
