package secret_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/secret"
)

const raw = "hunter2-hunter2-hunter2-hunter2-"

func printings(value any) []string {
	var out []string
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		out = append(out, fmt.Sprintf(verb, value))
	}
	var asText, asJSON bytes.Buffer
	slog.New(slog.NewTextHandler(&asText, nil)).Info("", "v", value)
	slog.New(slog.NewJSONHandler(&asJSON, nil)).Info("", "v", value)
	encoded, _ := json.Marshal(value)
	return append(out, asText.String(), asJSON.String(), string(encoded))
}

func leaks(printed string) bool {
	return strings.Contains(printed, "hunter2") || strings.Contains(printed, fmt.Sprintf("%x", "hunter2"))
}

func TestSensitiveTypesPrintAsRedacted(t *testing.T) {
	key, _ := keys.SymmetricFrom([]byte(raw))
	node, _ := jsontree.Parse([]byte(`{"hunter2":"hunter2"}`))
	for _, value := range []any{secret.New(raw), key, &key, node, *node} {
		for _, holder := range []any{value, struct{ Field any }{value}, []any{value}, map[string]any{"k": value}} {
			for _, printed := range printings(holder) {
				if leaks(printed) || !strings.Contains(printed, "[redacted]") {
					t.Errorf("%T in %T: %s", value, holder, printed)
				}
			}
		}
	}
}

// fmt calls no method of an unexported field.
func TestUnexportedFieldsDoNotLeak(t *testing.T) {
	key, _ := keys.SymmetricFrom([]byte(raw))
	for _, printed := range printings(struct {
		text secret.Text
		key  *keys.Symmetric
	}{secret.New(raw), &key}) {
		if leaks(printed) {
			t.Error(printed)
		}
	}
}
