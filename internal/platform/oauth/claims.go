package oauth

import (
	"strings"
	"unicode"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// maxClaim limits a claim that is copied into audit records.
const maxClaim = 256

// clientClaims are where RFC 9068, OpenID Connect, Okta and Entra v1 name the client.
var clientClaims = []string{"client_id", "azp", "cid", "appid"}

func (c Claims) caller(issuer string, claims *jsontree.Node) (*privacyv1.Caller, error) {
	valid := true
	one := func(path ...string) string {
		values := texts(claims, path...)
		if len(values) == 0 {
			return ""
		}
		valid = valid && len(values) == 1 && len(values[0]) <= maxClaim && !strings.ContainsFunc(values[0], unicode.IsControl)
		return values[0]
	}
	caller := &privacyv1.Caller{
		Issuer: issuer, Principal: one(c.Principal...), Tenant: one(c.Tenant...), Client: one(c.Client...),
		Roles: texts(claims, c.Roles...), Purpose: one(c.Purpose...), CaseId: one(c.Case...),
	}
	for _, name := range clientClaims {
		if caller.GetClient() == "" && len(c.Client) == 0 {
			caller.Client = one(name)
		}
	}
	// Without its tenant, a caller would share scopes with those of other tenants.
	if !valid || caller.GetPrincipal() == "" || len(c.Tenant) > 0 && caller.GetTenant() == "" {
		return nil, BadClaims
	}
	return caller, nil
}

// texts returns a claim's values, whether it is one or a list.
func texts(claims *jsontree.Node, path ...string) (values []string) {
	for value := range claims.At(path) {
		if (value.Kind == jsontree.String || value.Kind == jsontree.Number) && !value.IsAbsent() {
			values = append(values, value.Text)
		}
	}
	return values
}
