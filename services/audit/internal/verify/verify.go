// Package verify checks a log offline, from public keys alone.
package verify

import (
	"errors"
	"fmt"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/services/audit/internal/segments"
)

// Report is the result of a verification.
type Report struct {
	OK      bool  `json:"ok"`
	Records int64 `json:"records"`
	Writers int   `json:"writers"`
	// Fault is the first thing found wrong.
	Fault *Fault `json:"fault,omitempty"`
}

// Fault is a record that is not as its writer made it.
type Fault struct {
	segments.Place
	Problem string `json:"problem"`
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %s", f.Place, f.Problem) }

type verifier struct {
	keys  auditlog.Keys
	heads map[string]auditlog.Head
	// open is the first line of a batch whose signature is still to come.
	open       *segments.Place
	openWriter string
	report     Report
}

// Log checks every record's place in its chain and every signature. An error
// means that the log could not be read.
func Log(dir string, keys auditlog.Keys) (Report, error) {
	v := verifier{keys: keys, heads: map[string]auditlog.Head{}}
	err := v.log(dir)
	v.report.Writers, v.report.OK = len(v.heads), err == nil
	if fault, ok := errors.AsType[*Fault](err); ok {
		v.report.Fault, err = fault, nil
	}
	return v.report, err
}

func (v *verifier) log(dir string) error {
	paths, err := segments.List(dir)
	if err != nil {
		return err
	}
	for _, path := range paths {
		for line, err := range segments.Lines(path) {
			if err == nil {
				err = v.line(line)
			}
			if err != nil {
				return err
			}
		}
	}
	if v.open != nil {
		return &Fault{*v.open, "no signature covers this record; the end of the log was cut or added to"}
	}
	if v.report.Records == 0 {
		return &Fault{segments.Place{File: dir}, "the log holds no record"}
	}
	return nil
}

func (v *verifier) line(line segments.Line) error {
	link, err := auditlog.ParseLink(line.Bytes)
	head := v.heads[link.Writer]
	switch {
	case err != nil || line.Torn:
		return &Fault{line.Place, "this is not a whole record of format version 1"}
	case v.open != nil && link.Writer != v.openWriter:
		return &Fault{*v.open, "no signature covers this record; the rest of its batch is missing"}
	case link.Seq != head.Seq+1:
		return &Fault{line.Place, fmt.Sprintf("expected record %d of %s and found %d; records are missing, repeated or out of order", head.Seq+1, link.Writer, link.Seq)}
	case link.Prev != head.Hash:
		return &Fault{line.Place, "this record does not follow from the one before it by " + link.Writer + "; one of the two was altered"}
	case link.Signature != nil && !v.keys.Signed(link):
		return &Fault{line.Place, "the signature is not by a known key of " + string(link.Service()) + "; the record or its batch was altered or invented"}
	case link.Signature != nil:
		v.open = nil
	case v.open == nil:
		v.open, v.openWriter = &line.Place, link.Writer
	}
	v.heads[link.Writer] = link.Head
	v.report.Records++
	return nil
}
