package identity

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// OutsideTLS is for a server outside the trust domain, such as a source or an
// issuer. It trusts the authorities in caFile, or the system's if that is empty.
func OutsideTLS(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	data, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}
