package login

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// This file has the steps of the code flow that the console and the command line share.

// ownParameters are those of an authorisation request that no config may set.
var ownParameters = strings.Fields("response_type response_mode client_id redirect_uri scope state nonce code_challenge code_challenge_method")

func checkParameters(parameters yamlconf.Map[string], client string, faults *yamlconf.Faults) {
	for _, p := range parameters {
		if slices.Contains(ownParameters, p.Key) {
			faults.Add(p.At, "%s sets %s itself; remove it", client, p.Key)
		}
	}
}

// findProvider reads an issuer's metadata, and demands that checkURL accepts each of its endpoints.
func findProvider(ctx context.Context, issuer string, checkURL func(string) error) (*oidc.Provider, error) {
	known, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return nil, err
	}
	var keys struct {
		URL string `json:"jwks_uri"`
	}
	if err := known.Claims(&keys); err != nil {
		return nil, err
	}
	for _, endpoint := range []string{known.Endpoint().AuthURL, known.Endpoint().TokenURL, keys.URL} {
		if err := checkURL(endpoint); err != nil {
			return nil, fmt.Errorf("each of its endpoints %w", err)
		}
	}
	return known, nil
}

// withOpenID returns scopes with openid first, and only once.
func withOpenID(scopes []string) []string {
	all := []string{oidc.ScopeOpenID}
	for _, scope := range scopes {
		if !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}

// attempt is what binds a provider's reply to the browser that set out.
type attempt struct {
	State    string    `json:"state"`
	Nonce    string    `json:"nonce"`
	Verifier string    `json:"verifier"`
	Expires  time.Time `json:"expires"`
}

func newAttempt() attempt {
	return attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Expires: time.Now().Add(attemptTime)}
}

// options are the attempt's part of the authorisation request.
func (a attempt) options() []oauth2.AuthCodeOption {
	return []oauth2.AuthCodeOption{oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)}
}

// isAnsweredBy reports whether a redirect's query is the issuer's reply to this attempt.
// A provider need not name itself in iss (RFC 9207).
func (a attempt) isAnsweredBy(reply url.Values, issuer string) bool {
	if reply.Has("iss") && reply.Get("iss") != issuer {
		return false
	}
	return same(reply.Get("state"), a.State)
}

// produced reports whether token came with an ID token that is for this client and this attempt.
func (a attempt) produced(ctx context.Context, token *oauth2.Token, known *oidc.Provider, clientID string) bool {
	raw, _ := token.Extra("id_token").(string) // an empty one does not verify
	id, err := known.Verifier(&oidc.Config{ClientID: clientID}).Verify(ctx, raw)
	if err != nil || !same(id.Nonce, a.Nonce) {
		return false
	}
	return id.AccessTokenHash == "" || id.VerifyAccessToken(token.AccessToken) == nil
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
