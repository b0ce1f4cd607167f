package demo

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
)

// ReidentReply has the members that the tours read of reident's replies.
type ReidentReply struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	// Code is set if reident refused.
	Code       string `json:"code"`
	EntityType string `json:"entityType"`
	SubjectID  string `json:"subjectId"`
	Text       string `json:"text"`
	Unresolved []struct {
		Kind string `json:"kind"`
	} `json:"unresolved"`
}

// AskReident posts to reident's API, as a person who may both ask and approve.
func (d *Deployment) AskReident(ctx context.Context, who, path, body string) (ReidentReply, error) {
	person := deployment.Identity{Subject: who, Roles: []string{"requester", "approver"}}
	token, err := deployment.Token(d.Dir, person, deployment.ForReident, time.Minute)
	if err != nil {
		return ReidentReply{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.Reident+path, strings.NewReader(body))
	if err != nil {
		return ReidentReply{}, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return ReidentReply{}, err
	}
	defer res.Body.Close()
	var reply ReidentReply
	err = json.UnmarshalRead(res.Body, &reply)
	return reply, err
}

// Eventually tries until try is done or fails, for at most 30 seconds.
func Eventually(ctx context.Context, try func() (done bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for {
		done, err := try()
		if done || err != nil {
			return err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
