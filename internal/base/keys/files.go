package keys

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
)

const (
	symmetricBlock = "DATAPRISM KEY V1"
	privateBlock   = "PRIVATE KEY"
	publicBlock    = "PUBLIC KEY"
)

// PEM returns the key as ReadSymmetric expects it.
func (k Symmetric) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: symmetricBlock, Bytes: k.bytes()})
}

// ReadSymmetric loads a symmetric key.
func ReadSymmetric(path string) (Symmetric, error) {
	der, err := readBlock(path, symmetricBlock)
	if err != nil {
		return Symmetric{}, err
	}
	key, err := SymmetricFrom(der)
	if err != nil {
		return Symmetric{}, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// PrivatePEM encodes a private key as PKCS #8.
func PrivatePEM(key crypto.PrivateKey) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: privateBlock, Bytes: der}), err
}

// PublicPEM encodes a public key as PKIX.
func PublicPEM(key crypto.PublicKey) ([]byte, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: publicBlock, Bytes: der}), err
}

// ReadPrivate loads a PKCS #8 private key, which has to be a K.
func ReadPrivate[K crypto.PrivateKey](path string) (K, error) {
	return readKey[K](path, privateBlock, x509.ParsePKCS8PrivateKey)
}

// ReadPublic loads a PKIX public key, which has to be a K.
func ReadPublic[K crypto.PublicKey](path string) (K, error) {
	return readKey[K](path, publicBlock, x509.ParsePKIXPublicKey)
}

func readKey[K any](path, blockType string, parse func([]byte) (any, error)) (key K, err error) {
	der, err := readBlock(path, blockType)
	if err != nil {
		return key, err
	}
	parsed, err := parse(der)
	key, ok := parsed.(K)
	if err != nil || !ok {
		return key, fmt.Errorf("%s: the key is damaged or of the wrong kind; expected %T", path, key)
	}
	return key, nil
}

func readBlock(path, blockType string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(bytes.TrimPrefix(data, []byte("\ufeff")))
	if block == nil || block.Type != blockType {
		return nil, fmt.Errorf("%s: expected a PEM block that begins with -----BEGIN %s-----", path, blockType)
	}
	return block.Bytes, nil
}
