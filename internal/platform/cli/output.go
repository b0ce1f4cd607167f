package cli

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// PrintJSON writes a result as indented JSON.
func PrintJSON[T any](out io.Writer, result T) error {
	encoded, err := json.Marshal(result, jsontext.WithIndent("  "), json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", encoded)
	}
	return err
}
