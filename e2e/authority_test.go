//go:build e2e && linux

package e2e

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// authority is a company's own CA.
type authority struct {
	n           *network
	certificate *x509.Certificate
	key         crypto.Signer
	file        string
}

func (n *network) newAuthority() *authority {
	n.t.Helper()
	a := &authority{n: n, key: n.newKey(), certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: "Company CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
		NotBefore: time.Now().AddDate(-1, 0, 0), NotAfter: time.Now().AddDate(1, 0, 0),
	}}
	a.file = n.write("ca.pem", a.sign(a.certificate, a.key))
	return a
}

func (n *network) newKey() crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(n.t, err)
	return key
}

// env makes a command trust the authority.
func (a *authority) env() string { return "AGENTTEAM_CA_FILE=" + a.file }

// issue returns the path of a file with a new key and a certificate that is valid now.
func (a *authority) issue(ip string) string { return a.issueAt(time.Now(), ip, a.n.newKey()) }

// issueAt makes a certificate that is valid for an hour either side of a time.
func (a *authority) issueAt(now time.Time, ip string, key crypto.Signer) string {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(a.n.t, err)
	return a.n.write("certificate.pem", a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: ip}, IPAddresses: []net.IP{net.ParseIP(ip)},
		NotBefore: now.Add(-time.Hour), NotAfter: now.Add(time.Hour),
	}, key)+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
}

func (a *authority) sign(template *x509.Certificate, key crypto.Signer) string {
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	must(a.n.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
