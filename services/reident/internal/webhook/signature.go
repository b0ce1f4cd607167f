package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/base/textenc"
)

const (
	secretPrefix = "whsec_"
	// The specification's bounds on a secret, in bytes.
	minSecret = 24
	maxSecret = 64
	// maxSecrets allows for the new secret and the old, while one is replaced.
	maxSecrets = 2
)

func readSecrets(path string) ([]secret.Text, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := textenc.Decode(data, textenc.Of(data))
	if err != nil {
		return nil, err
	}
	return parseSecrets(string(text))
}

func parseSecrets(text string) ([]secret.Text, error) {
	words := strings.Fields(text)
	if len(words) == 0 || len(words) > maxSecrets {
		return nil, errors.New("the file must hold one secret, or two on a line each")
	}
	var secrets []secret.Text
	for i, word := range words {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(word, secretPrefix))
		if err != nil || len(key) < minSecret || len(key) > maxSecret {
			return nil, fmt.Errorf("secret %d must be %d to %d random bytes in base64, as from `openssl rand -base64 32`, with or without %s before them",
				i+1, minSecret, maxSecret, secretPrefix)
		}
		secrets = append(secrets, secret.New(string(key)))
	}
	return secrets, nil
}

// sign returns the webhook-signature header, which has one signature for each secret.
func sign(secrets []secret.Text, id, timestamp string, body []byte) string {
	var signatures []string
	for _, key := range secrets {
		mac := hmac.New(sha256.New, []byte(key.Reveal()))
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}
