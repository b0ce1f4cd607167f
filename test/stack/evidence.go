package stack

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// Audit returns the records that the log holds now.
func (s *Stack) Audit() (events []auditlog.Event) {
	s.t.Helper()
	paths, err := filepath.Glob(s.Path("audit/log/*.jsonl"))
	Check(s.t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		Check(s.t, err)
		for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
			var event auditlog.Event
			Check(s.t, json.Unmarshal(line, &event))
			events = append(events, event)
		}
	}
	return events
}

// AwaitRecord returns the first record that matches, once there is one.
func (s *Stack) AwaitRecord(what string, matches func(auditlog.Event) bool) (found auditlog.Event) {
	s.t.Helper()
	Eventually(s.t, "the log holds "+what, func() bool {
		events := s.Audit()
		i := slices.IndexFunc(events, matches)
		if i >= 0 {
			found = events[i]
		}
		return i >= 0
	})
	return found
}

// AwaitRelease returns the record of a call's release.
func (s *Stack) AwaitRelease(callID string) auditlog.Event {
	s.t.Helper()
	return s.AwaitRecord("the release", func(e auditlog.Event) bool { return e.CallID == callID && e.Kind == auditlog.Release })
}

// Evidence maps the name of a place to all that it holds.
type Evidence map[string]string

// Files returns the content of every file under some folders of the deployment.
func (s *Stack) Files(dirs ...string) Evidence {
	s.t.Helper()
	all := Evidence{}
	for _, dir := range dirs {
		before := len(all)
		Check(s.t, filepath.WalkDir(s.Path(dir), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				var data []byte
				data, err = os.ReadFile(path)
				all[path] = string(data)
			}
			if errors.Is(err, fs.ErrNotExist) { // a running service removed it
				return nil
			}
			return err
		}))
		if len(all) == before {
			s.t.Fatalf("%s holds no file", dir)
		}
	}
	return all
}

// Telemetry returns the logs, and each running service's metrics.
func (s *Stack) Telemetry() Evidence {
	s.t.Helper()
	all := Evidence{"the logs": s.Logs()}
	for service, url := range s.Ready().Metrics {
		res := s.HTTP(http.MethodGet, url, "")
		if all["the metrics of "+service] = res.Body; res.Status != http.StatusOK {
			s.t.Errorf("the metrics of %s: status %d", service, res.Status)
		}
	}
	return all
}

// Lacks fails the test for each value that a place holds, in any case.
func (e Evidence) Lacks(t testing.TB, values ...string) {
	t.Helper()
	for place, content := range e {
		content = strings.ToLower(content)
		for _, value := range values {
			if strings.Contains(content, strings.ToLower(value)) {
				t.Errorf("%q is in %s", value, place)
			}
		}
	}
}

// Holds reports whether any place holds a value.
func (e Evidence) Holds(value string) bool {
	for _, content := range e {
		if strings.Contains(content, value) {
			return true
		}
	}
	return false
}
