package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

const (
	tokenEnv = "DATAPRISM_REIDENT_TOKEN" //nolint:gosec // the name of a variable, not a credential
	maxToken = 32 << 10

	savedVersion = 1
)

var errNoToken = cli.Usage("run `dataprism-reident login`, or give an access token for reident, and nothing else, with --token-file or %s", tokenEnv)

// token returns the person's access token for the reident at base.
func (c *client) token(base string) (secret.Text, error) {
	if c.bearer.Reveal() != "" {
		return c.bearer, nil
	}
	token, err := c.findToken(base)
	if err != nil {
		return secret.Text{}, err
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, unicode.IsSpace) {
		return secret.Text{}, errNoToken
	}
	c.bearer = secret.New(token)
	return c.bearer, nil
}

// findToken uses the saved token only if none is given. A variable that is set and
// empty is a script's mistake, and the script must not then act as whoever logged in.
func (c *client) findToken(base string) (string, error) {
	if c.tokenFile != "" {
		token, err := c.read(c.tokenFile, maxToken)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		return token, nil
	}
	if token, isSet := os.LookupEnv(tokenEnv); isSet {
		return token, nil
	}
	if c.cmd.Flags().Changed("token-file") {
		return "", errNoToken
	}
	return loadToken(base)
}

// savedToken is the file that login writes. There is one for each URL, so a token is
// never sent to another host than the one that it was got for.
type savedToken struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Token   string `json:"accessToken"`
}

func savedPath(base string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "dataprism", "reident", fmt.Sprintf("%x.json", sha256.Sum256([]byte(base)))), nil
}

func saveToken(path, base string, token secret.Text) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, err := json.Marshal(savedToken{Version: savedVersion, URL: base, Token: token.Reveal()})
	if err != nil {
		return err
	}
	return durable.WriteFile(path, data)
}

func loadToken(base string) (string, error) {
	path, err := savedPath(base)
	if err != nil {
		return "", errNoToken // with no config folder, nothing was saved
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errNoToken
	}
	if err != nil {
		return "", err
	}
	var saved savedToken
	if json.Unmarshal(data, &saved) != nil || saved.Version != savedVersion || saved.URL != base {
		return "", fmt.Errorf("%s is damaged, or from a later release; run `dataprism-reident login` again", path)
	}
	return saved.Token, nil
}
