package doctor

import (
	"context"
	"errors"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
)

// desk checks what the policy's desk needs. Either config is nil if its folder is in another segment.
func (r *report) desk(ctx context.Context, privacy, reident *config) {
	const connection = "reident and orchestrator: desk"
	if privacy == nil {
		if reident != nil && len(reident.Orchestrator) > 0 {
			r.add(connection, unlessUnused(checkOrchestrator(ctx, reident)))
		}
		return
	}
	inForce, err := policy.Load(string(privacy.Policy))
	if err != nil || inForce.Desk == nil { // an error is reported under the policy
		return
	}
	r.add("privacy: desk", checkIndexIsOn(privacy))
	if reident != nil {
		r.add(connection, checkOrchestrator(ctx, reident))
	}
}

func checkIndexIsOn(privacy *config) error {
	if privacy.Reidentification.Mapping == nil {
		return errors.New("the policy has desk, but reidentification is off, so no pseudonym can be revealed; give privacy reident's public_key_file, or remove desk")
	}
	return nil
}

// checkOrchestrator connects as reident does.
func checkOrchestrator(ctx context.Context, reident *config) error {
	if len(reident.Orchestrator) == 0 {
		return errors.New("the policy has desk, but reident cannot fetch for a reveal or a lookup; add orchestrator to reident's config")
	}
	id, err := identity.Load(identity.Reident, reident.Identity)
	if err != nil {
		return err
	}
	var addresses []string
	for _, replica := range reident.Orchestrator {
		addresses = append(addresses, string(replica))
	}
	conn, err := rpc.Dial(id, identity.Orchestrator, addresses...)
	if err != nil {
		return err
	}
	defer conn.Close()
	if !rpc.Connected(ctx, conn) {
		return errors.New("reident cannot reach the orchestrator; check that it is running, the address under orchestrator, and that the network allows this connection")
	}
	return nil
}

// unlessUnused makes a problem a warning. Without the policy, the doctor cannot tell whether the connection is meant to be closed.
func unlessUnused(problem error) error {
	if problem == nil {
		return nil
	}
	return soft{errors.Join(problem, errors.New("if the policy has no desk, remove orchestrator from reident's config instead"))}
}
