package keys

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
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
