package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/proofs/nofollow"
	"github.com/dataprism-go/dataprism/internal/format/observation"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func folder(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func edit(at time.Time) observation.Observation {
	return observation.Observation{Version: 1, Kind: observation.Edit, Host: observation.ClaudeCode, Conversation: "s", ToolUseID: "t", Started: at, Finished: at}
}

func TestALinkAnywhereInThePathIsRefused(t *testing.T) {
	root, target := folder(t), folder(t)
	must(t, os.Symlink(target, root+"/link"), os.Mkdir(root+"/a", 0o700), os.Symlink(target, root+"/a/inbox"),
		os.Mkdir(root+"/b", 0o700), os.Symlink(target, root+"/b/processed"), os.Symlink(target+"/absent", root+"/dangling"))
	for _, namespace := range []string{"link", "link/ns", "link/../ns", "a", "dangling"} {
		_, err := Open(root + "/" + namespace)
		if putErr := Put(root+"/"+namespace, edit(time.Now())); !errors.Is(putErr, nofollow.ErrNotFolder) || !errors.Is(err, nofollow.ErrNotFolder) {
			t.Errorf("%s: %v and %v", namespace, putErr, err)
		}
	}
	if _, err := Open(root + "/b"); !errors.Is(err, nofollow.ErrNotFolder) {
		t.Errorf("a link for processed/: %v", err)
	}
	if left, _ := os.ReadDir(target); len(left) > 0 {
		t.Errorf("written through a link: %v", left)
	}
	must(t, os.MkdirAll(root+"/c/inbox", 0o700), syscall.Chmod(root+"/c/inbox", 0o777))
	if _, err := Open(root + "/c"); err == nil {
		t.Error("an inbox that anyone can write was opened")
	}
}

func TestANameThatWasCreatedFirstIsNeverWritten(t *testing.T) {
	ns, o := folder(t), edit(time.Now())
	must(t, Put(ns, o), Put(ns, o))
	own, err := filepath.Glob(ns + "/inbox/*.json")
	must(t, err)
	if info, err := os.Stat(own[0]); len(own) != 2 || err != nil || info.Mode() != 0o600 {
		t.Fatalf("two calls left %v: %v, %v", own, info, err)
	}
	must(t, os.WriteFile(ns+"/inbox/file.json", []byte("planted"), 0o600), os.Symlink("file.json", ns+"/inbox/link.json"), os.Symlink(ns+"/absent", ns+"/inbox/dangling.json"))
	for _, name := range []string{"file.json", "link.json", "dangling.json"} {
		if err := put(ns, name, o); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	data, _ := os.ReadFile(ns + "/inbox/file.json")
	if _, err := os.Stat(ns + "/absent"); string(data) != "planted" || err == nil {
		t.Error("a planted name was written")
	}
}

func TestOnlySmallRegularFilesOfTheClosedShapeAreRead(t *testing.T) {
	ns := folder(t)
	box, err := Open(ns)
	must(t, err)
	defer box.Close()
	data, err := edit(time.Now()).Marshal()
	later, laterErr := edit(time.Now().Add(time.Hour)).Marshal()
	must(t, err, laterErr)
	good, in := string(data), ns+"/inbox/"
	with := func(member string) string { return "{" + member + "," + good[1:] }
	padded := func(size int) string { return good + strings.Repeat(" ", size-len(good)) }
	want := map[string]Problem{"link.json": NotRegular, "pipe.json": NotRegular, "folder.json": NotRegular, "hard.json": HardLinked, "\x1b[2J \xff\n": NotJSON}
	for name, c := range map[string]struct {
		content string
		want    Problem
	}{
		"good.json": {good, ""}, "full.json": {padded(observation.MaxSize), ""}, "large.json": {padded(observation.MaxSize + 1), TooLarge},
		"good.txt": {good, NotJSON}, "empty.json": {"", Malformed}, "two.json": {good + good, Malformed}, "later.json": {string(later), Postdated},
		"trust.json": {with(`"trust":"host-tool-result"`), ClaimsTrust}, "unknown.json": {with(`"note":"x"`), Malformed},
		"twice.json": {with(`"kind":"shell"`), Malformed}, "mixed.json": {with(`"exitCode":0`), Malformed},
		"version.json": {strings.Replace(good, `"v":1`, `"v":2`, 1), Malformed},
		"text.json":    {strings.Replace(with(`"callId":"a name","answerDigest":"x"`), "edit", "answer", 1), Malformed},
	} {
		must(t, os.WriteFile(in+name, []byte(c.content), 0o600))
		want[name] = c.want
	}
	must(t, os.Symlink("good.json", in+"link.json"), syscall.Mkfifo(in+"pipe.json", 0o600), os.Mkdir(in+"folder.json", 0o700),
		os.WriteFile(ns+"/outside", data, 0o600), os.Link(ns+"/outside", in+"hard.json"))
	if os.WriteFile(in+"\x1b[2J \xff\n", nil, 0o600) != nil { // some file systems take only UTF-8
		delete(want, "\x1b[2J \xff\n")
	}
	entries, more, err := box.Scan()
	if err != nil || more || len(entries) != len(want) {
		t.Fatalf("%d entries, %v, %v", len(entries), more, err)
	}
	for _, e := range entries {
		if problem, known := want[e.name]; !known || e.Problem != problem || (e.Digest == "") != (problem != "") {
			t.Errorf("%s: got %q, want %q", e.Name(), e.Problem, problem)
		}
		var stat syscall.Stat_t
		if must(t, syscall.Lstat(in+e.name, &stat)); e.Name() != fmt.Sprint("inode:", stat.Ino) {
			t.Errorf("a planted file is shown as %q", e.Name())
		}
	}

	must(t, os.WriteFile(ns+"/processed/good.json", []byte("earlier"), 0o600), box.Done(Entry{name: "good.json"}))
	kept, _ := os.ReadFile(ns + "/processed/good.json")
	if all, _ := os.ReadDir(ns + "/processed"); len(all) != 2 || string(kept) != "earlier" {
		t.Errorf("a processed file was overwritten: %v", all)
	}
}
