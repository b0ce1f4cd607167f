package offline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/command/catalog/saved"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// signsOfDamage matches what damaged Unicode looks like when it is read as Windows-1252: a
// byte of a byte order mark, or the first byte of a cut character. A preview shows values,
// so it does not guess at such a file.
var signsOfDamage = regexp.MustCompile(`[þÿ]|[ÂÃ](\PL|$)`)

// readSaved reads a reply that a person saved, so with no Content-Type to go by.
func readSaved(path, charset string, limit int64, notices io.Writer) ([]jsontree.Node, error) {
	in := os.Stdin
	if path != "-" {
		var err error
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer in.Close()
	}
	file, err := saved.Read(in, charset, limit)
	if err != nil {
		return nil, err
	}
	if file.Windows1252 && signsOfDamage.Match(file.Text) {
		return nil, source.BadEncoding
	}
	if file.Windows1252 {
		fmt.Fprintln(notices, "The file is not UTF-8, so it was read as Windows-1252. If that is wrong, pass --charset.")
	}
	return records.Parse(file.Text)
}

var remedies = map[source.Reason]string{
	source.NotJSON:          "it is not JSON or JSON Lines; save the body as the source sent it, with no comments, trailing commas, NaN, curly quotes or no-break spaces",
	source.BadEncoding:      "it is not valid UTF-8 or UTF-16; pass --charset if it is in another character set",
	source.DuplicateKey:     "an object has the same key twice",
	source.TooDeep:          "it nests more than 64 levels deep",
	source.UnexpectedShape:  "the entity's records keys do not lead to objects; correct them, or set optional: true",
	source.Rejected:         "it reports an error; save a reply that succeeded, or set error: [] if that member is no error",
	source.PartialResult:    "it reports an error beside its records; save a reply that succeeded, or set error: [] if that member is no error",
	source.ResponseTooLarge: "it is larger than max_source_bytes, or holds more than 500,000 values",
}

func explain(path string, err error) error {
	if reason, ok := errors.AsType[source.Reason](err); ok {
		outcome := source.OutcomeOf(reason)
		return fmt.Errorf("%s: %s, %w: %s", path, outcome.Status, outcome.Reason, remedies[reason])
	}
	return err
}
