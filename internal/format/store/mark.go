package store

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/tree"
)

const (
	// markHeader has a space, which no origin has, so a mark is never a checkpoint.
	markHeader = "dataprism archive v1\n"
	maxMark    = 64 << 20
)

// Mark is where the tree and each chain stand at the end of the archived
// records. It is signed, so that deleting segments does not pass for archiving.
type Mark struct {
	Tree  tree.Frontier            `json:"tree"`
	Heads map[string]auditlog.Head `json:"heads"`
	// Position is the furthest of the shared state in the archived records.
	Position auditlog.Position `json:"position,omitzero"`
	// The rest is what verifying those records finds, so that archiving clears none
	// of it. Unrecovered holds the digests of messages that are still set aside.
	Gap         *Gap                  `json:"gap,omitempty"`
	Incidents   map[auditlog.Code]int `json:"incidents,omitempty"`
	Unrecovered []string              `json:"unrecovered,omitempty"`
	Rollbacks   []checkpoint.Rollback `json:"rollbacks,omitempty"`
}

// Gap is the first gap that the sink recorded. Index is that of the record after it.
type Gap struct {
	Index   int64  `json:"index"`
	Problem string `json:"problem"`
}

// Mark reads the mark, which is empty if nothing was archived.
func (l Log) Mark() (mark Mark, err error) {
	data, err := checkpoint.ReadFile(l.Path(Archived), maxMark)
	if errors.Is(err, fs.ErrNotExist) {
		return mark, nil
	} else if err != nil {
		return mark, err
	}
	if signed, err := note.Open(data, note.VerifierList(l.Keys.LogVerifiers()...)); err == nil {
		body, ok := strings.CutPrefix(signed.Text, markHeader+l.Keys.Origin()+"\n")
		if ok && json.Unmarshal([]byte(body), &mark) == nil && mark.Tree.Valid() {
			return mark, nil
		}
	}
	return Mark{}, fmt.Errorf("%s: it is not an archive mark of version 1 that this log signed; %s", l.Path(Archived), Remedy)
}

// WriteMark signs and stores the mark.
func (l Log) WriteMark(mark Mark, signer note.Signer) error {
	body, err := json.Marshal(mark, json.Deterministic(true))
	if err != nil {
		return err
	}
	signed, err := note.Sign(&note.Note{Text: markHeader + l.Keys.Origin() + "\n" + string(body) + "\n"}, signer)
	if err != nil {
		return err
	}
	if len(signed) > maxMark {
		return errors.New("the archive mark would be larger than 64 MiB")
	}
	return durable.WriteFile(l.Path(Archived), signed)
}
