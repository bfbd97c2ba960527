package release

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

//go:embed install.sh
var installer string

// packageName leaves out the desktop app's zip and block maps, which are its updater's.
var packageName = regexp.MustCompile(`^agentteam(-desktop)?_([^_]+)_(linux|darwin|windows)_(amd64|x64|arm64)\.(tar\.gz|zip|deb|dmg|exe)$`)

var kinds = map[string]string{
	"tar.gz": kindArchive, "zip": kindArchive, "deb": "deb", "dmg-desktop": "dmg", "exe-desktop": "nsis",
}

// Publisher signs a site in a local directory.
type Publisher struct {
	private *ecdsa.PrivateKey
	// Key goes into the builds that are to trust the site.
	Key Key
}

// NewPublisher reads a private key as "openssl genpkey" writes it.
func NewPublisher(privatePEM []byte) (*Publisher, error) {
	var parsed any
	if block, _ := pem.Decode(privatePEM); block != nil {
		parsed, _ = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	private, ok := parsed.(*ecdsa.PrivateKey)
	if !ok {
		return nil, errors.New(`that is no release key: "openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256" makes one`)
	}
	der, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	return &Publisher{private, Key(base64.StdEncoding.EncodeToString(der))}, err
}

// Publish describes the packages of a version that dir holds, and indexes it with the
// versions that were published there before. An empty address leaves the installer
// to be told one.
func (p *Publisher) Publish(dir, version, address string, now time.Time) error {
	if !isVersion(version) {
		return fmt.Errorf("%q is not a version such as 1.2.3", version)
	}
	packages, err := describe(os.DirFS(dir), version)
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, built := range packages {
		fmt.Fprintf(&sums, "%s  %s\n", built.SHA256, path.Base(built.Path))
	}
	if err := errors.Join(
		p.sign(filepath.Join(dir, version, "checksums.txt"), []byte(sums.String())),
		p.signJSON(filepath.Join(dir, version, manifestFile), Manifest{manifestFormat, version, packages}),
	); err != nil {
		return err
	}
	versions, err := p.versions(dir)
	if err != nil {
		return err
	}
	script := strings.NewReplacer("@VERSION@", versions[0], "@KEY@", string(p.Key), "@ADDRESS@", strings.ReplaceAll(address, "'", "%27")).Replace(installer)
	return errors.Join(
		p.sign(filepath.Join(dir, "install.sh"), []byte(script)),
		p.signJSON(filepath.Join(dir, indexFile), Index{indexFormat, now.UTC(), versions}),
	)
}

func describe(site fs.FS, version string) (packages []Package, err error) {
	paths, _ := fs.Glob(site, "*/agentteam*") // Only a bad pattern fails.
	for _, name := range paths {
		part := packageName.FindStringSubmatch(path.Base(name))
		if part == nil || part[2] != version || kinds[part[5]+part[1]] == "" {
			continue
		}
		file, err := site.Open(name)
		if err != nil {
			return nil, err
		}
		digest := sha256.New()
		size, err := io.Copy(digest, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		arch := strings.Replace(part[4], "x64", "amd64", 1)
		packages = append(packages, Package{name, hex.EncodeToString(digest.Sum(nil)), size, part[3], arch, kinds[part[5]+part[1]]})
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("there is no package of version %s to publish", version)
	}
	return packages, nil
}

// versions vouches only for manifests that this key has signed.
func (p *Publisher) versions(dir string) (versions []string, err error) {
	paths, _ := fs.Glob(os.DirFS(dir), "*/"+manifestFile)
	for _, name := range paths {
		name = filepath.Join(dir, name)
		text, _ := os.ReadFile(name)
		signature, _ := os.ReadFile(name + signatureSuffix)
		var manifest Manifest
		if err := p.Key.read(text, signature, manifestFormat, &manifest); err != nil {
			return nil, fmt.Errorf("%s cannot be indexed, because %w: remove that directory", filepath.Dir(name), err)
		}
		versions = append(versions, manifest.Version)
	}
	slices.SortFunc(versions, func(a, b string) int { return Compare(b, a) })
	return versions, nil
}

func (p *Publisher) signJSON(name string, document any) error {
	text, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return p.sign(name, append(text, '\n'))
}

func (p *Publisher) sign(name string, text []byte) error {
	digest := sha256.Sum256(text)
	signature, err := ecdsa.SignASN1(rand.Reader, p.private, digest[:])
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(name, text, 0o644), os.WriteFile(name+signatureSuffix, signature, 0o644))
}
