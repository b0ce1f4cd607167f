package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

// doctor runs on the team's folder alone, as it would in their segment.
func (m *team) doctor() string {
	m.t.Helper()
	segment := m.t.TempDir()
	stack.Check(m.t, os.Symlink(m.s.Path("team"), segment+"/reident"))
	return stack.Finish(m.t, stack.Command(m.t, "dataprism", "doctor", segment)).Stdout
}

func TestABatchForAnotherIndexKeyWaitsForThatKey(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	m := upWithoutReident(t, s)
	wantOutput(t, m.local("rotate", "index"), 0, "PUBLIC KEY")
	bothKeys := s.Read("team/config.yaml")
	s.Write("team/config.yaml", strings.Replace(bothKeys, ", index.key", "", 1))
	stop := m.serve()
	pseudonym := wantAnswer(t, s.Connect(investigator).Get("PERSON", personID)).Subject
	s.AwaitRecord("the incident", func(e auditlog.Event) bool { return e.Code == auditlog.BatchUnreadable })
	request := m.approved("request", pseudonym, "--case", "C")
	wantOutput(t, m.as("ana", "collect", request), 1, "set aside")
	if report := m.doctor(); !strings.Contains(report, "FAIL  reident: every index batch opens") {
		t.Errorf("doctor says:\n%s", report)
	}
	stop(os.Interrupt)

	s.Write("team/config.yaml", bothKeys)
	m.serve()
	wantOutput(t, m.as("ana", "collect", request), 0, personID)
	if report := m.doctor(); !strings.Contains(report, "ok    reident: every index batch opens") {
		t.Errorf("doctor says:\n%s", report)
	}
}

func TestReidentsDamagedFilesHaveARemedyAndLostOnesAreReported(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	m := upWithoutReident(t, s)
	stop := m.serve()
	pseudonym := wantAnswer(t, s.Connect(investigator).Get("PERSON", personID)).Subject
	m.awaitFeed("entry", 1)

	store, journal := s.Path("team/store/reident.db"), s.Path("team/journal/reident.journal")
	stack.Check(t, os.Truncate(store, 9000))
	stack.Eventually(t, "reident has ended", func() bool { return strings.Contains(m.local("health").Stderr, "not running") })
	stop(os.Interrupt)
	wantOutput(t, m.local("serve"), 1, store+": it is damaged")
	wantOutput(t, m.local("backup", s.Path("backup")), 1, "restore BACKUP")
	wantOutput(t, m.local("restore"), 0, "Restored")

	stack.Check(t, os.Truncate(journal, 9000))
	wantOutput(t, m.local("serve"), 1, journal+": it is damaged")
	wantOutput(t, m.local("restore"), 1, "restore NEW --accept-gap")
	stack.Check(t, os.Remove(journal))
	wantOutput(t, m.local("backup", s.Path("backup")), 0, "Wrote")
	wantOutput(t, m.local("restore", s.Path("backup"), "--accept-gap"), 0, "nothing is lost")
	stop = m.serve()
	wantOutput(t, m.as("ana", "collect", m.approved("request", pseudonym, "--case", "C")), 0, personID)
	stop(os.Interrupt)

	stack.Check(t, os.Remove(store))
	stack.Check(t, os.Remove(journal))
	m.serve()
	incident := s.AwaitRecord("the loss", func(e auditlog.Event) bool { return e.Code == auditlog.EntriesLost })
	if incident.Loss.Cause != auditlog.FilesLost {
		t.Errorf("the first loss is %v", incident.Loss)
	}
	wantOutput(t, m.as("ana", "collect", m.approved("request", pseudonym, "--case", "C")), 1, "Entries of the index were lost")
	wantOutput(t, m.as("ana", "collect", m.approved("exposure", "PERSON", personID)), 0, "may be incomplete")
	if report := stack.Finish(t, stack.Command(t, "dataprism", "doctor", s.Dir)).Stdout; !strings.Contains(report, "FAIL  audit: no index entries lost") {
		t.Errorf("doctor says:\n%s", report)
	}
	stack.Eventually(t, "audit has counted the loss", func() bool {
		metrics := s.HTTP(http.MethodGet, "http://"+s.Get("audit", "ops_listen")+"/metrics", "").Body
		return strings.Contains(metrics, `dataprism_audit_loss_notice{code="INDEX_ENTRIES_LOST"} 1`)
	})
}
