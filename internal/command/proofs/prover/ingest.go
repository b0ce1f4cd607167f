package prover

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/command/proofs/inbox"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

// Outcome is what became of a file.
type Outcome string

// The outcomes. A conflict and a rejected file stay in the inbox.
const (
	Recorded Outcome = "recorded"
	Replay   Outcome = "replay"
	Conflict Outcome = "conflict"
	Rejected Outcome = "rejected"
)

// Ingested is the result of an ingest.
type Ingested struct {
	// OK is set if every file was recorded or a replay.
	OK    bool           `json:"ok"`
	Trust prooflog.Trust `json:"trust"`
	Files []File         `json:"files"`
	// More is set if the inbox had more files than one ingest takes.
	More bool `json:"more,omitzero"`
}

// File is one file's outcome.
type File struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Code says why a file was rejected, or why a command yields no proof.
	Code       string `json:"code,omitempty"`
	Event      string `json:"event,omitempty"`
	ProofID    string `json:"proofId,omitempty"`
	Obligation string `json:"obligation,omitempty"`
}

// Ingest records the inbox's observations. A file moves only once the log holds
// it, so a crash at any point loses nothing, and leaves at worst a replay.
func (p *Prover) Ingest(ctx context.Context) (Ingested, error) {
	box, err := inbox.Open(string(p.Config.Namespace))
	if err != nil {
		return Ingested{}, err
	}
	defer box.Close()
	entries, more, err := box.Scan()
	if err != nil {
		return Ingested{}, err
	}
	var l *prooflog.Ledger
	if slices.ContainsFunc(entries, func(e inbox.Entry) bool { return e.Problem == "" }) {
		if l, err = p.join(ctx); err != nil {
			return Ingested{}, err
		}
	}
	result := Ingested{OK: !more, Trust: p.Config.Trust(), More: more}
	var records []prooflog.Record
	result.Files, records = sortOut(l, entries, result.Trust)
	if len(records) > 0 {
		if err := p.writer.record(ctx, records...); err != nil {
			return Ingested{}, err
		}
	}
	for i, file := range result.Files {
		if file.Outcome != Recorded && file.Outcome != Replay {
			result.OK = false
		} else if err := box.Done(entries[i]); err != nil {
			return Ingested{}, err
		}
	}
	return result, nil
}

// sortOut returns each entry's outcome, and the records that the log has yet to get.
func sortOut(l *prooflog.Ledger, entries []inbox.Entry, trust prooflog.Trust) (files []File, records []prooflog.Record) {
	for _, e := range entries {
		file := File{Name: e.Name(), Outcome: Rejected, Code: string(e.Problem)}
		if e.Problem == "" {
			r, fresh := l.Admit(e.Observation, e.Digest, trust)
			if file.Outcome = Replay; fresh {
				l.Apply(r)
				records = append(records, r)
				file = File{file.Name, Recorded, string(r.Code), string(r.Kind), r.Proof.ID, r.Proof.Obligation}
			}
			if r.Kind == prooflog.Conflict {
				file.Outcome = Conflict
			}
		}
		files = append(files, file)
	}
	return files, records
}

// Print writes the result for a person. It only counts the calls that concern no obligation and no answer.
func (r Ingested) Print(out io.Writer) {
	counts := map[Outcome]int{}
	for _, f := range r.Files {
		counts[f.Outcome]++
		if f.Event != string(prooflog.Activity) || f.Obligation != "" || f.Code == string(prooflog.Ambiguous) {
			fmt.Fprintf(out, "%-8s %s\n", f.Outcome, strings.Join(strings.Fields(f.Name+" "+f.Event+" "+plain.Word(f.Obligation)+" "+f.Code), " "))
		}
	}
	fmt.Fprintf(out, "%d recorded with the trust %s, %d replayed, %d in conflict, %d rejected\n",
		counts[Recorded], r.Trust, counts[Replay], counts[Conflict], counts[Rejected])
	if counts[Conflict]+counts[Rejected] > 0 {
		fmt.Fprintln(out, "conflicts and rejected files stay in the inbox, and shut the gate; find out who wrote them, then move them away (`ls -i` shows inodes)")
	}
	if r.More {
		fmt.Fprintf(out, "the inbox had more than %d files; ingest again\n", inbox.MaxFiles)
	}
}
