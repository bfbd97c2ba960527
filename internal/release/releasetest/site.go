// Package releasetest serves a signed release site on loopback. Its programs are shell
// scripts, so a release costs a test nothing to build.
package releasetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/internal/release"
)

// Runtime is where an installation has OpenCode. In a test's release it holds the version.
const Runtime = "runtimes/opencode/opencode"

// Site is a publisher with a key of its own.
type Site struct {
	release.Site
	Dir string
	// Format is tar.gz or zip.
	Format string
	// Instead answers requests for archives, while it is set.
	Instead atomic.Pointer[http.HandlerFunc]

	t         testing.TB
	publisher *release.Publisher
	clock     time.Time
}

// New starts a site without releases.
func New(t testing.TB) *Site {
	s := &Site{t: t, Dir: t.TempDir(), Format: "tar.gz", clock: time.Now()}
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.check(err)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	s.check(err)
	s.publisher, err = release.NewPublisher(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	s.check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if instead := s.Instead.Load(); instead != nil && filepath.Ext(r.URL.Path) == filepath.Ext("."+s.Format) {
			(*instead)(w, r)
			return
		}
		http.FileServer(http.Dir(s.Dir)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.Site = release.Site{Address: server.URL, Key: s.publisher.Key, Client: server.Client()}
	return s
}

func (s *Site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Files are those of a version whose program says that version, and then its arguments.
func Files(version string) map[string]string {
	return map[string]string{
		"agentteam": fmt.Sprintf("#!/bin/sh\necho agentteam version %s\n[ \"$1\" = --version ] || echo \"$@\"\n", version),
		Runtime:     version,
	}
}

// ArchivePath is that of a version's archive for this system, below Dir.
func (s *Site) ArchivePath(version string) string {
	return fmt.Sprintf("%s/agentteam_%[1]s_%s_%s.%s", version, runtime.GOOS, runtime.GOARCH, s.Format)
}

// Publish releases files as a version, an hour after the last release.
func (s *Site) Publish(version string, files map[string]string) {
	s.t.Helper()
	var archive bytes.Buffer
	if s.Format == "zip" {
		s.check(writeZip(&archive, files))
	} else {
		s.check(writeTar(&archive, files))
	}
	s.Write(s.ArchivePath(version), archive.String())
	s.Sign(version)
}

// Sign publishes the packages of a version that Dir holds.
func (s *Site) Sign(version string) {
	s.t.Helper()
	s.clock = s.clock.Add(time.Hour)
	s.check(s.publisher.Publish(s.Dir, version, s.Address, s.clock))
}

// Read returns a file of the site.
func (s *Site) Read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, name))
	s.check(err)
	return string(text)
}

// Write replaces a file of the site, and signs nothing.
func (s *Site) Write(name, text string) {
	s.t.Helper()
	name = filepath.Join(s.Dir, name)
	s.check(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)))
}

// Copy serves a site's signed document under the name to.
func (s *Site) Copy(from *Site, name, to string) {
	s.t.Helper()
	s.Write(to, from.Read(name))
	s.Write(to+".sig", from.Read(name+".sig"))
}

func writeTar(w io.Writer, files map[string]string) error {
	packed := gzip.NewWriter(w)
	archive := tar.NewWriter(packed)
	for name, text := range files {
		if err := archive.WriteHeader(&tar.Header{Name: "agentteam/" + name, Mode: 0o755, Size: int64(len(text))}); err != nil {
			return err
		}
		_, _ = io.WriteString(archive, text) // Closing reports it.
	}
	return errors.Join(archive.Close(), packed.Close())
}

func writeZip(w io.Writer, files map[string]string) error {
	archive := zip.NewWriter(w)
	for name, text := range files {
		header := &zip.FileHeader{Name: "agentteam/" + name}
		header.SetMode(0o755)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		_, _ = io.WriteString(entry, text) // Closing reports it.
	}
	return archive.Close()
}
