package server_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/server"
)

const byteOrderMark = "\ufeff"

// writeCertificate saves a new pair for 127.0.0.1 behind prefix and with CRLF, and returns what trusts it.
func writeCertificate(t *testing.T, certFile, keyFile, prefix string) *x509.CertPool {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	for path, block := range map[string]*pem.Block{
		certFile: {Type: "CERTIFICATE", Bytes: der},
		keyFile:  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
	} {
		text := prefix + strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", "\r\n")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	return roots
}

// shownToBrowsers returns the certificate if it is valid for host under roots.
func (r *rig) shownToBrowsers(host string, roots *x509.CertPool) *x509.Certificate {
	conn, err := tls.Dial("tcp", r.Addr().String(), &tls.Config{ServerName: host, RootCAs: roots})
	if err != nil {
		return nil
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0]
}

type logSearch struct {
	text  string
	found atomic.Bool
}

func (l *logSearch) Write(line []byte) (int, error) {
	if strings.Contains(string(line), l.text) {
		l.found.Store(true)
	}
	return len(line), nil
}

func TestGivenCertificateIsReloadedAndLocksNoMachineOut(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	first, warning := writeCertificate(t, certFile, keyFile, byteOrderMark), &logSearch{text: "keeping the previous certificate"}
	r := start(t, server.Config{CertFile: certFile, KeyFile: keyFile, Logger: slog.New(slog.NewTextHandler(warning, nil))})
	if r.BrowsersWarn() {
		t.Error("it says that browsers will warn")
	}

	writeCertificate(t, certFile, keyFile+".elsewhere", "")
	eventually(t, "half a renewal is reported", func() bool {
		if r.shownToBrowsers("127.0.0.1", first) == nil {
			t.Fatal("the last good certificate is gone")
		}
		return warning.found.Load()
	})

	second := writeCertificate(t, certFile, keyFile, byteOrderMark)
	eventually(t, "the new certificate is shown", func() bool { return r.shownToBrowsers("127.0.0.1", second) != nil })
	r.connectLaptop() // it knows only the pin
	r.get(filesRoute+"digits").want(t, 200, digits)
}
