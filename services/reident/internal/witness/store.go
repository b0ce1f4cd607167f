package witness

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// copySuffix names the second copy of a log's file. It is written after the first and is never
// served. It is there so that the loss of the first, or an old version of it, is noticed.
const copySuffix = ".copy"

// held is what a witness holds of one log.
type held struct {
	tree tlog.Tree
	// cosigned is the checkpoint as it is stored and served, with any acknowledgements attached.
	cosigned []byte
	// cosignedAt is zero if the witness's present key has not signed it.
	cosignedAt   time.Time
	acknowledged []checkpoint.Acknowledgement
}

// behind reports whether h is an earlier or a less complete state than other.
func (h held) behind(other held) bool {
	if len(h.acknowledged) != len(other.acknowledged) {
		return len(h.acknowledged) < len(other.acknowledged)
	}
	if h.tree.N != other.tree.N {
		return h.tree.N < other.tree.N
	}
	return h.cosignedAt.IsZero() && !other.cosignedAt.IsZero()
}

// follow resumes a log. A store that cannot be read is an error, because a
// witness that started afresh would cosign any history. It writes nothing.
func follow(dir, origin string, keys []note.Verifier, own note.Verifier) (*followed, error) {
	f := &followed{origin: origin, keys: keys, own: own, path: filepath.Join(dir, checkpoint.OriginHash(origin)), notice: func(event) {}}
	// The copy is read first, so that it is not ahead even while a witness is running.
	second, secondErr := f.read(f.path + copySuffix)
	first, firstErr := f.read(f.path)
	if errors.Is(firstErr, fs.ErrNotExist) && errors.Is(secondErr, fs.ErrNotExist) {
		f.tree = checkpoint.Empty()
		return f, nil
	}
	remedy := "put the latest checkpoint that this witness served in its place, or restore the store from a backup"
	if secondErr == nil {
		remedy = "copy " + f.path + copySuffix + " over it"
	}
	if firstErr != nil {
		return nil, fmt.Errorf("%w; %s", firstErr, remedy)
	}
	if secondErr == nil && first.behind(second) {
		return nil, fmt.Errorf("%s is outdated or damaged; %s", f.path, remedy)
	}
	f.held = first
	return f, nil
}

func (f *followed) read(path string) (held, error) {
	data, err := checkpoint.ReadFile(path, checkpoint.MaxSize)
	if err != nil {
		return held{}, err
	}
	h, err := f.parse(data)
	if err != nil {
		return held{}, fmt.Errorf("%s is not a checkpoint of its log: %w", path, err)
	}
	return h, nil
}

func (f *followed) parse(data []byte) (held, error) {
	// Either signature will do, so that the log's key or the witness's can be replaced.
	last, err := checkpoint.Open(data, append([]note.Verifier{f.own}, f.keys...)...)
	if err != nil {
		return held{}, err
	}
	if last.Origin != f.origin {
		return held{}, errors.New("it names another origin")
	}
	h := held{tree: last.Tree, cosigned: data}
	signature, byOwnKey := last.By(f.own)
	if byOwnKey {
		h.cosignedAt = checkpoint.CosignedAt(signature)
	}
	for _, attached := range last.Attachments() {
		if byOwnKey {
			h.acknowledged, err = checkpoint.OpenAcknowledgements(attached, f.origin, f.own)
		} else {
			h.acknowledged, err = checkpoint.ClaimedAcknowledgements(attached, f.origin)
		}
		if err != nil {
			return held{}, err
		}
	}
	return h, nil
}

// cosign makes a checkpoint the one that the witness holds, and returns the cosignature's line once that is durable.
func (f *followed) cosign(next checkpoint.Signed, acknowledged []checkpoint.Acknowledgement, signer note.Signer) ([]byte, error) {
	known, err := note.Sign(&note.Note{Text: next.Note.Text, Sigs: next.Note.Sigs})
	if err != nil {
		return nil, err
	}
	own, err := note.Sign(&note.Note{Text: next.Note.Text}, signer)
	if err != nil {
		return nil, err
	}
	line := own[len(next.Note.Text)+1:]
	cosigned := append(known, line...)
	if len(acknowledged) > 0 {
		list, err := checkpoint.SignAcknowledgements(f.origin, acknowledged, signer)
		if err != nil {
			return nil, err
		}
		cosigned = checkpoint.Attach(cosigned, list)
	}
	// Neither a verifier nor the witness's next start would read a larger one.
	if len(cosigned) > checkpoint.MaxSize {
		return nil, errTooLarge
	}
	stored, err := f.parse(cosigned)
	if err != nil {
		return nil, err
	}
	if err := durable.WriteFile(f.path, cosigned); err != nil {
		return nil, err
	}
	f.held = stored
	if err := f.writeCopy(); err != nil {
		return nil, err
	}
	return line, nil
}

func (f *followed) writeCopy() error { return durable.WriteFile(f.path+copySuffix, f.cosigned) }
