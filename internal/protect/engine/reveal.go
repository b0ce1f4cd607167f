package engine

import (
	"context"
	"errors"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// RevealCall is what admission decided about a reveal.
type RevealCall struct {
	Scope *pseudonym.Scope
	Text  string
	// Subjects are those behind the text's tags. One whose tag the text lacks is ignored.
	Subjects []pseudonym.Subject
	// Sources and Namespaces are the desk's. Each source that can be asked about a subject
	// has to reply about it, and has failed otherwise.
	Sources    []string
	Namespaces []catalog.Namespace
	// ShiftsDates is set if any role's profile shifts a date.
	ShiftsDates bool
	// PausedSources are refused, whatever they sent.
	PausedSources []string
	// MaxRecords limits the records of all replies together. Zero sets no limit.
	MaxRecords int64
}

// RevealReport is what has to be recorded before a reveal leaves. It is in the catalogue's words alone.
type RevealReport struct {
	// Sources says how each source that was asked fared, and which of its fields were revealed.
	Sources []auditlog.SourceRecord
	// Kinds lists the kinds of value that were revealed, in order.
	Kinds []string
}

// Reveal returns the real value of each stand-in, token and field that a text holds, and
// nothing else of the replies. Each reply's Identity is the subject that it was fetched about.
// With no replies, it only lists what is not real in the text.
func (e *Engine) Reveal(context.Context, RevealCall, []Reply) (*deskv1.Revealed, RevealReport, error) {
	return nil, RevealReport{}, errors.ErrUnsupported
}
