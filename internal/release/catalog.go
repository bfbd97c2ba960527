// Package release publishes AgentTeam's releases, and updates an installation from them.
//
// A release site is a directory of static files:
//
//	index.json             the versions, newest first
//	VERSION/manifest.json  that version's packages, with their digests
//	VERSION/…              the packages
//	install.sh             the installer of the newest version
//
// Each JSON file has a signature beside it, under its name and ".sig": ECDSA over
// SHA-256, which the installer can check with any system's openssl. Whoever serves
// the site is trusted with nothing.
package release

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/mod/semver"
)

const (
	indexFile       = "index.json"
	manifestFile    = "manifest.json"
	signatureSuffix = ".sig"

	// A document says what it is, so that nothing else that the key signed passes for it.
	indexFormat    = "agentteam-index/1"
	manifestFormat = "agentteam-manifest/1"

	kindArchive = "archive"
)

// Index lists a site's versions.
type Index struct {
	Format    string    `json:"format"`
	Published time.Time `json:"published"`
	Versions  []string  `json:"versions"`
}

// Manifest lists the packages that were built of one version.
type Manifest struct {
	Format   string    `json:"format"`
	Version  string    `json:"version"`
	Packages []Package `json:"packages"`
}

// Package is one download. The installer expects SHA256 on the line after Path.
type Package struct {
	// Path is below the site's address.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	// Kind is archive, deb, dmg or nsis.
	Kind string `json:"kind"`
}

// Compare orders two semantic versions. What is not one comes before all that are.
func Compare(a, b string) int { return semver.Compare("v"+a, "v"+b) }

func isVersion(text string) bool { return semver.Canonical("v"+text) == "v"+text }

// Key verifies a site. It is a public key in DER, as base64.
type Key string

// read decodes a document that k has signed.
func (k Key) read(text, signature []byte, format string, document any) error {
	der, _ := base64.StdEncoding.DecodeString(string(k))
	parsed, _ := x509.ParsePKIXPublicKey(der)
	public, ok := parsed.(*ecdsa.PublicKey)
	if digest := sha256.Sum256(text); !ok || !ecdsa.VerifyASN1(public, digest[:], signature) {
		return errors.New("it is not signed with this build's release key")
	}
	var head struct{ Format string }
	if json.Unmarshal(text, &head) != nil || head.Format != format {
		return fmt.Errorf("its format is %q, not %q", head.Format, format)
	}
	return json.Unmarshal(text, document)
}

// CheckAddress refuses what cannot be a site's address.
func CheckAddress(address string) error {
	if u, err := url.Parse(address); err == nil && u.Host != "" && u.User == nil && u.RawQuery+u.Fragment == "" {
		ip, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return errors.New("a release site's address is https://HOST/PATH, with no password or query; plain HTTP is for loopback only")
}
