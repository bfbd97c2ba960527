package quictransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// alpnPinned is offered over TCP by clients that hold the pin, and is never
// negotiated. It gets them the identity whatever certificate browsers are shown,
// so no renewal, expiry or wrong clock can lock a machine out.
const alpnPinned = "agentteam-pinned"

// Identity is a server's lasting key and self-signed certificate.
type Identity struct {
	certificate tls.Certificate
	keyDER      []byte
}

// NewIdentity makes an identity that is stored nowhere.
func NewIdentity() (*Identity, error) {
	// P-256 keeps the handshake within QUIC's first flight, and browsers take it.
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "AgentTeam server"},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return parseIdentity(encodeIdentity(certDER, keyDER))
}

// LoadIdentity reads the identity at path, and makes it if there is none.
// Processes that race to make it all get the same one.
func LoadIdentity(path string) (*Identity, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createIdentity(path); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the server's identity: %w", err)
	}
	id, err := parseIdentity(text)
	if err != nil {
		return nil, fmt.Errorf("the server's identity in %s is damaged (%w): restore it from a backup, or delete it and join every machine again", path, err)
	}
	return id, nil
}

func createIdentity(path string) error {
	id, err := NewIdentity()
	if err != nil {
		return err
	}
	return id.Save(path)
}

// Save writes the identity to a private file, or fails with [fs.ErrExist].
func (id *Identity) Save(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".identity-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(encodeIdentity(id.certificate.Certificate[0], id.keyDER))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path) // unlike a rename, it never replaces
}

func encodeIdentity(certDER, keyDER []byte) []byte {
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	)
}

func parseIdentity(text []byte) (*Identity, error) {
	certificate, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	return &Identity{certificate, keyDER}, err
}

// Pin returns the pin of the identity's public key.
func (id *Identity) Pin() Pin { return pinOf(id.certificate.Leaf) }

// TLSConfig is for the server's TCP listener. Clients that hold the pin get the
// identity. Others get the certificate from public, which may be nil.
func (id *Identity) TLSConfig(public func(*tls.ClientHelloInfo) (*tls.Certificate, error)) *tls.Config {
	return &tls.Config{
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if public == nil || slices.Contains(hello.SupportedProtos, alpnPinned) {
				return &id.certificate, nil
			}
			return public(hello)
		},
	}
}

// secret derives a key that a node keeps across restarts and shares with no
// other node.
func (id *Identity) secret(purpose, node string) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %x", purpose, node, id.keyDER))
}
