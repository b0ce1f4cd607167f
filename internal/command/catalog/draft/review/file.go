package review

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/textenc"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

var (
	errChanged = errors.New("it was changed by someone else, so the last answer was not saved; run review again")
	errLayout  = errors.New("this todo is written in a way that cannot be changed without touching more; edit it by hand")
)

// file is a catalogue file under review.
type file struct {
	*document
	path string
	// onDisk is the content that was last read or written.
	onDisk []byte
	// encoding is the one that the file was saved in, and is saved in again.
	encoding encoding.Encoding
}

func open(path string) (*file, error) {
	data, err := yamlconf.Read(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, onDisk: data, encoding: textenc.Of(data)}
	text, err := textenc.Decode(data, f.encoding)
	if err != nil || !utf8.Valid(text) {
		return nil, fmt.Errorf("%s: it is not valid UTF-8; save it as that", path)
	}
	if f.document, err = parseDocument(string(text), hints{}); err != nil {
		// The catalogue's own reader knows the line and the remedy.
		if faults := yamlconf.Decode(path, data, &catalog.Source{}); len(faults) > 0 {
			return nil, faults.Err()
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// settle saves the file with these rules in place of their todos.
func (f *file) settle(rules map[*todo]*ruletext.Rule) error {
	if len(rules) == 0 {
		return nil
	}
	next, err := f.settled(rules)
	if err != nil {
		return err
	}
	return f.save(next)
}

// decline saves the file with these proposals declined.
func (f *file) decline(proposals ...*proposal) error {
	next, err := f.declining(proposals...)
	if err != nil {
		return err
	}
	return f.save(next)
}

// save replaces the file in one step, keeping its mode, its owner and any link to it.
func (f *file) save(next *document) error {
	data, err := f.encoding.NewEncoder().Bytes([]byte(next.text))
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return errChanged
	}
	// Opening for writing respects a file that was made read-only, which a rename would not.
	current, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer current.Close()
	// Two reviews take turns here, and the later one finds the file changed.
	if err := syscall.Flock(int(current.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errChanged
	}
	temp, err := writeBeside(current, data)
	if err != nil {
		return err
	}
	if now, readErr := yamlconf.Read(target); readErr != nil || !bytes.Equal(now, f.onDisk) {
		err = errChanged
	} else {
		err = os.Rename(temp, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	f.document, f.onDisk = next, data
	return durable.SyncDir(filepath.Dir(target))
}

// writeBeside writes a hidden file, which no service loads, with the access rights of the original.
func writeBeside(original *os.File, data []byte) (string, error) {
	info, err := original.Stat()
	if err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(filepath.Dir(original.Name()), ".reviewing-*")
	if err != nil {
		return "", err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(owner.Uid), int(owner.Gid)) // only root can give a file away
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(info.Mode().Perm()), temp.Sync(), temp.Close()); err != nil {
		return "", errors.Join(err, os.Remove(temp.Name()))
	}
	return temp.Name(), nil
}
