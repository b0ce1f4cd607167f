package remote

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/services/reident/internal/api"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

// challengedACR finds the classes of sign-in in a challenge (RFC 9470). It takes only
// characters that are safe in a command that the person will paste into a shell.
var challengedACR = regexp.MustCompile(`\bacr_values="([\w:/.+ -]+)"`)

// refusal says why reident refused, and what to do if a new sign-in would help.
func (r response) refusal() error {
	var failure api.Failure
	if json.Unmarshal(r.body, &failure) != nil || failure.Code == "" {
		return fmt.Errorf("the reply has status %d and is not reident's; check the URL", r.status)
	}
	reason := cmp.Or(r.header.Get(api.ReasonHeader), "Reident did not accept the token, or the host in the URL.")
	switch failure.Code {
	case string(oauth.Expired):
		reason = "The token has expired. Log in again with: dataprism-reident login"
	case string(outcome.StepUpRequired):
		reason += " Run: " + stepUpCommand(r.header.Get("WWW-Authenticate"))
	}
	return fmt.Errorf("%s: %s", printable(failure.Code), printable(reason))
}

func stepUpCommand(challenge string) string {
	command := "dataprism-reident login --max-age 0"
	if match := challengedACR.FindStringSubmatch(challenge); match != nil {
		command += " --acr-values " + strings.Join(strings.Fields(match[1]), ",")
	}
	return command
}
