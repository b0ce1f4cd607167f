package pseudonym

import (
	"errors"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/model/scope"
)

// ErrKeyMissing means that a scope pinned a key or an algorithm that this
// replica lacks. Going on with another would rename everyone in the scope.
var ErrKeyMissing = errors.New("a scope is pinned to a pseudonym key that is not in pseudonym_key_files, or to a later algorithm")

// Keyring holds the current pseudonym key and those that older scopes pinned.
type Keyring struct {
	// Current is the id of the key that new scopes take.
	Current string
	byID    map[string]keys.Symmetric
}

// NewKeyring makes the first of the keys the current one.
func NewKeyring(all ...keys.Symmetric) *Keyring {
	ring := &Keyring{Current: KeyID(all[0]), byID: map[string]keys.Symmetric{}}
	for _, key := range all {
		ring.byID[KeyID(key)] = key
	}
	return ring
}

// Scope returns a scope under the key and algorithm that it pinned.
func (k *Keyring) Scope(id scope.ID, keyID string, algorithm int32) (*Scope, error) {
	key, ok := k.byID[keyID]
	if !ok || algorithm != Algorithm {
		return nil, ErrKeyMissing
	}
	return NewScope(key, id), nil
}

// chargesLabel derives, for each scope, the key of the charges in its audit records.
const chargesLabel = "dataprism-charges-v1"

// SealCharges encrypts the charges of one of a scope's audit records, under the current key.
func (k *Keyring) SealCharges(id scope.ID, charges []byte) []byte {
	return k.byID[k.Current].Derive(chargesLabel, string(id[:])).Seal(charges)
}

// OpenCharges decrypts what SealCharges returned while keyID named the current key.
func (k *Keyring) OpenCharges(id scope.ID, keyID string, sealed []byte) ([]byte, error) {
	key, ok := k.byID[keyID]
	if !ok {
		return nil, ErrKeyMissing
	}
	return key.Derive(chargesLabel, string(id[:])).Open(sealed)
}
