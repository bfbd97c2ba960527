package release

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"time"
)

const (
	maxDocument = 1 << 20
	// stall is how long a site may send nothing. A slow line is no fault.
	stall = time.Minute
)

// Site is a release site as an installation sees it.
type Site struct {
	Address string
	Key     Key
	Client  *http.Client
}

// Index returns the site's index, which has at least one version.
func (s Site) Index(ctx context.Context) (index Index, err error) {
	if err = s.document(ctx, indexFile, indexFormat, &index); err == nil && len(index.Versions) == 0 {
		err = fmt.Errorf("%s lists no version", s.url(indexFile))
	}
	return index, err
}

// Archive finds the archive of a version for this system.
func (s Site) Archive(ctx context.Context, version string) (Package, error) {
	var manifest Manifest
	name := version + "/" + manifestFile
	if err := s.document(ctx, name, manifestFormat, &manifest); err != nil {
		return Package{}, err
	}
	if manifest.Version != version {
		return Package{}, s.refusal(name, fmt.Errorf("it is the manifest of version %s", manifest.Version))
	}
	for _, p := range manifest.Packages {
		if p.Kind == kindArchive && p.OS == runtime.GOOS && p.Arch == runtime.GOARCH {
			return p, nil
		}
	}
	return Package{}, fmt.Errorf(`version %s has no archive for %s/%s: build it from source with "make install"`, version, runtime.GOOS, runtime.GOARCH)
}

// download writes a package to w. What it wrote is to be trusted only if it succeeds.
func (s Site) download(ctx context.Context, p Package, w io.Writer) error {
	digest := sha256.New()
	if err := s.get(ctx, p.Path, p.Size, io.MultiWriter(w, digest)); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != p.SHA256 {
		return s.refusal(p.Path, fmt.Errorf("its digest is not the signed one, %s", p.SHA256))
	}
	return nil
}

func (s Site) document(ctx context.Context, name, format string, document any) error {
	var text, signature bytes.Buffer
	if err := s.get(ctx, name, maxDocument, &text); err != nil {
		return err
	}
	if err := s.get(ctx, name+signatureSuffix, maxDocument, &signature); err != nil {
		return err
	}
	if err := s.Key.read(text.Bytes(), signature.Bytes(), format, document); err != nil {
		return s.refusal(name, err)
	}
	return nil
}

func (s Site) url(name string) string { return strings.TrimRight(s.Address, "/") + "/" + name }

func (s Site) refusal(name string, why error) error {
	return fmt.Errorf("refusing %s: %w. A release may be half uploaded, so try again later; if this lasts, tell its publisher", s.url(name), why)
}

// get copies a file of at most limit bytes.
func (s Site) get(ctx context.Context, name string, limit int64, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing came for %s", stall)) })
	defer silence.Stop()
	failed := func(err error) error {
		return fmt.Errorf("cannot download %s: %w", s.url(name), cmp.Or(context.Cause(ctx), err))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url(name), nil)
	if err != nil {
		return failed(err)
	}
	// Some servers call a .tar.gz an encoding, which the transport would then undo.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := s.Client.Do(request)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return failed(fmt.Errorf("the server answered %s", response.Status))
	}
	size, err := io.Copy(io.MultiWriter(w, postponer{silence}), io.LimitReader(response.Body, limit+1))
	if err != nil {
		return failed(err)
	} else if size > limit {
		return s.refusal(name, fmt.Errorf("it has more than %d bytes", limit))
	}
	return nil
}

// postponer restarts its timer at each write.
type postponer struct{ *time.Timer }

func (p postponer) Write(data []byte) (int, error) {
	p.Reset(stall)
	return len(data), nil
}
