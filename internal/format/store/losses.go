package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// LossNotice returns the path of the file that stands for the latest loss of a kind. The
// log reports a loss for good; the notice is what alarms, until an operator deletes it.
func (l Log) LossNotice(code auditlog.Code) string {
	return filepath.Join(l.Dir, "losses", string(code))
}

// PostLoss writes a notice.
func (l Log) PostLoss(code auditlog.Code, text string) error {
	path := l.LossNotice(code)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(path, []byte(text+"\n")); err != nil {
		return err
	}
	return durable.SyncDir(l.Dir)
}

// LossPosted returns when a notice was written, or the zero time if there is none.
func (l Log) LossPosted(code auditlog.Code) (time.Time, error) {
	info, err := os.Stat(l.LossNotice(code))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
