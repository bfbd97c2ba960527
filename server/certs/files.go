// Package certs supplies the certificate that browsers and other HTTP clients see.
//
// Daemons pin the server's identity instead, so nothing here can lock one out.
package certs

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

const recheckAfter = time.Second

// Files is a certificate in PEM files that something else renews.
type Files struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	checked time.Time
	problem string // the last one logged
}

// LoadFiles reads a certificate chain and its key.
func LoadFiles(certFile, keyFile string, logger *slog.Logger) (*Files, error) {
	f := &Files{certFile: certFile, keyFile: keyFile, logger: logger, checked: time.Now()}
	var err error
	f.current, err = f.load()
	return f, err
}

// GetCertificate returns the last good pair that the files held. It reads them
// again instead of watching them, which also sees a swapped symbolic link.
func (f *Files) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.checked) >= recheckAfter {
		f.checked = time.Now()
		f.reload()
	}
	return f.current, nil
}

func (f *Files) reload() {
	loaded, err := f.load()
	if err != nil {
		if err.Error() != f.problem {
			f.problem = err.Error()
			f.logger.Warn("keeping the previous certificate", "error", err)
		}
		return
	}
	if !loaded.Leaf.Equal(f.current.Leaf) {
		f.logger.Info("loaded a new certificate", "expires", loaded.Leaf.NotAfter)
	}
	f.current, f.problem = loaded, ""
}

func (f *Files) load() (*tls.Certificate, error) {
	chain, err := readPEM(f.certFile)
	if err != nil {
		return nil, fmt.Errorf("read the certificate: %w", err)
	}
	key, err := readPEM(f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("read the certificate's key: %w", err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a PEM certificate and its key: %w", f.certFile, f.keyFile, err)
	}
	return &pair, nil
}

// readPEM drops byte order marks, each of which would hide the block after it.
func readPEM(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.ReplaceAll(text, []byte("\ufeff"), nil), err
}
