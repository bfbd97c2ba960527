package quictransport

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const pinPrefix = "sha256//"

// Pin is the SHA-256 digest of a server's public key. The zero Pin matches none.
type Pin [sha256.Size]byte

func pinOf(certificate *x509.Certificate) Pin {
	return sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
}

// ParsePin reads what [Pin.String] wrote.
func ParsePin(text string) (Pin, error) {
	digest, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(text), pinPrefix))
	if err != nil || len(digest) != sha256.Size {
		return Pin{}, errors.New("a pin is sha256// and 44 characters of base64, as the server prints it when it starts")
	}
	return Pin(digest), nil
}

// String uses the form that curl's --pinnedpubkey takes.
func (p Pin) String() string { return pinPrefix + base64.StdEncoding.EncodeToString(p[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (p Pin) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Pin) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePin(string(text))
	return err
}

// untrustedError is a certificate that has neither the pin nor, where one would
// do, a valid chain.
type untrustedError struct {
	chain   error
	offered Pin
}

// OfferedPin returns the pin of the key that a dial failed to trust, for a person to
// compare with the one that the server prints.
func OfferedPin(err error) (Pin, bool) {
	untrusted, ok := errors.AsType[untrustedError](err)
	return untrusted.offered, ok
}

func (e untrustedError) Error() string {
	if e.chain == nil {
		return "its key does not match the pin"
	}
	return fmt.Sprintf("its key does not match the pin, and its certificate is not valid (%v)", e.chain)
}

// tlsConfig accepts the pin, and also a chain for the host if chains is set.
func (d *Dialer) tlsConfig(tickets tls.ClientSessionCache, chains bool, alpn ...string) *tls.Config {
	return &tls.Config{
		NextProtos:         alpn,
		ClientSessionCache: tickets,
		// This only replaces the built-in check, which knows nothing of pins, with
		// the one below. That one runs on resumed connections too.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			leaf := state.PeerCertificates[0]
			if pinOf(leaf) == d.config.Pin {
				return nil
			}
			if !chains {
				return untrustedError{offered: pinOf(leaf)}
			}
			// The name is that of the server or of an HTTPS proxy, and is empty for an
			// IP address.
			options := x509.VerifyOptions{
				DNSName:       cmp.Or(state.ServerName, d.url.Hostname()),
				Roots:         d.config.Roots,
				Intermediates: x509.NewCertPool(),
			}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			if _, err := leaf.Verify(options); err != nil {
				return untrustedError{err, pinOf(leaf)}
			}
			return nil
		},
	}
}
