package verify

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/services/audit/internal/segments"
)

// Report is the result of a verification. After a fault, its figures cover only
// what came before.
type Report struct {
	OK bool `json:"ok"`
	// Fault is the first thing found wrong.
	Fault *Fault `json:"fault,omitempty"`
	// Records includes the Archived ones, which were not read.
	Records  int64 `json:"records"`
	Archived int64 `json:"archived"`
	Writers  int   `json:"writers"`
	// Checkpointed counts the records under the log's own checkpoint, Witnessed
	// those that a quorum has seen, and Unwitnessed those that no witness has.
	Checkpointed int64           `json:"checkpointed"`
	Witnessed    int64           `json:"witnessed"`
	Unwitnessed  int64           `json:"unwitnessed"`
	Witnesses    []WitnessReport `json:"witnesses"`

	Incidents map[auditlog.Code]int `json:"incidents"`
	// Unrecovered counts the messages that were set aside and are not in the log.
	Unrecovered int `json:"unrecovered"`

	gapped bool
}

// WitnessReport is how far one witness has seen the log.
type WitnessReport struct {
	Name    string    `json:"name"`
	Records int64     `json:"records"`
	Time    time.Time `json:"time,omitzero"`
	// Confirmed is set if a checkpoint came from the witness or the verifier. Without
	// one, the operator could be holding back a later checkpoint.
	Confirmed bool `json:"confirmed"`
	// Problem says why asking the witness did not work.
	Problem string `json:"problem,omitempty"`
}

// Fault is a part of the log that is not as it was written.
type Fault struct {
	segments.Place
	Problem string `json:"problem"`
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %s", f.Place, f.Problem) }

func fileFault(path, format string, args ...any) *Fault {
	return &Fault{segments.Place{File: path, Index: -1}, fmt.Sprintf(format, args...)}
}

// Warnings lists what a log that is not at fault still leaves open.
func (r Report) Warnings() []string {
	var all []string
	if r.Archived > 0 {
		all = append(all, fmt.Sprintf("%s archived and not checked; name their folder with --archive", cli.Count(r.Archived, "record")))
	}
	for _, code := range slices.Sorted(maps.Keys(r.Incidents)) {
		all = append(all, fmt.Sprintf("%s of the kind %q", cli.Count(r.Incidents[code], "incident"), code))
	}
	if r.Unrecovered > 0 {
		all = append(all, fmt.Sprintf("%s set aside and not in the log; if a service has a new key, add it to writer_keys and restart audit",
			cli.Count(r.Unrecovered, "message")))
	}
	for _, w := range r.Witnesses {
		if !w.Confirmed && w.Problem != "" {
			all = append(all, fmt.Sprintf("only the log's own copy of %s's cosignature was checked: %s", w.Name, w.Problem))
		}
	}
	return all
}

// Print writes the report for a person.
func (r Report) Print(out io.Writer) {
	if r.Fault != nil {
		fmt.Fprintf(out, "failed: %v\n", r.Fault)
		return
	}
	verdict := "ok"
	if !r.OK {
		verdict = "failed: --strict allows no warning and no record short of a quorum"
	}
	fmt.Fprintf(out, "%s: %s from %s, every chain whole and signed\n", verdict, cli.Count(r.Records-r.Archived, "record"), cli.Count(r.Writers, "writer"))
	fmt.Fprintf(out, "the checkpoint covers %d, a quorum of witnesses has seen %d, and no witness has seen the last %d\n", r.Checkpointed, r.Witnessed, r.Unwitnessed)
	for _, warning := range r.Warnings() {
		fmt.Fprintln(out, "warning:", warning)
	}
}
