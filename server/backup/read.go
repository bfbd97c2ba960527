package backup

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/tarstream"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/server/store"
)

const (
	// maxEntry bounds what is read into memory: a page is far smaller.
	maxEntry = 64 << 20
	// maxSyncing lets a disk take several files at once.
	maxSyncing = 16
)

var (
	// ErrDamaged says that an archive is not as it was written.
	ErrDamaged = errors.New("the archive is damaged or cut short: copy it again, or use an earlier one")
	errForeign = errors.New(`this is not an archive of "agentteam server backup", or its start is damaged`)

	pageDecoding, _ = cbor.DecOptions{IntDec: cbor.IntDecConvertSignedOrFail}.DecMode()
)

// Reader reads an archive once: [Reader.Unpack], and then [Reader.Pages].
type Reader struct {
	Summary
	unpacked *zstd.Decoder
	tar      *tarstream.Reader
}

// Open reads the manifest, and refuses what a newer release wrote.
func Open(from io.Reader) (*Reader, error) {
	r, err := openAny(from)
	if err == nil && (r.Format > format || r.Schema > store.Schema()) {
		defer r.Close()
		return nil, r.Blame(fmt.Errorf("a newer agentteam (%.40q) wrote this archive: restore it with that version or a later one", r.Version))
	}
	return r, err
}

// openAny reads the manifest of any release.
func openAny(from io.Reader) (*Reader, error) {
	unpacked, err := zstd.NewReader(from, zstd.WithDecoderMaxWindow(maxEntry))
	if err != nil {
		return nil, err
	}
	r := &Reader{unpacked: unpacked, tar: tarstream.NewReader(unpacked)}
	header, err := r.tar.Next()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zstd.ErrCRCMismatch):
		err = ErrDamaged
	case err != nil || header.Name != manifestEntry || r.decode(json.Unmarshal, &r.Manifest) != nil || r.Format < 1 || r.Schema < 1:
		err = errForeign
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close frees the reader.
func (r *Reader) Close() { r.unpacked.Close() }

// Blame reads to the checksum after a failure. If that is wrong, the failure was only its symptom.
func (r *Reader) Blame(failure error) error {
	if errors.Is(failure, context.Canceled) {
		return failure
	}
	if _, err := io.Copy(io.Discard, r.unpacked); err != nil || errors.Is(failure, ErrDamaged) {
		return ErrDamaged
	}
	return failure
}

func (r *Reader) decode(unmarshal func([]byte, any) error, into any) error {
	text, err := io.ReadAll(io.LimitReader(r.tar, maxEntry))
	if err != nil || unmarshal(text, into) != nil {
		return ErrDamaged
	}
	return nil
}

// Unpack writes the files into two absolute directories that only the caller uses.
func (r *Reader) Unpack(ctx context.Context, dir, blobs string) error {
	var syncing errgroup.Group
	syncing.SetLimit(maxSyncing)
	files, bundles := map[string]bool{}, map[string]bool{}
	var end contents
	err := r.eachFile(ctx, &end, func(header *tar.Header) error {
		kind, name, _ := strings.Cut(header.Name, "/")
		if !fs.ValidPath(name) || !filepath.IsLocal(name) || name == "." || kind+"/" == bundlesPrefix && path.Dir(name) == "." {
			return ErrDamaged
		}
		switch kind + "/" {
		case dataPrefix:
			return r.save(filepath.Join(dir, name), os.O_TRUNC, &syncing)
		case blobsPrefix:
			files[name] = true
			return r.save(filepath.Join(blobs, name), os.O_TRUNC, &syncing)
		case bundlesPrefix:
			mode := os.O_APPEND
			if path.Base(name) == partName(0) {
				mode = os.O_TRUNC
			}
			bundles[path.Dir(name)] = true
			return r.save(filepath.Join(blobs, path.Dir(name)+".bundle"), mode, nil)
		}
		return ErrDamaged
	})
	if err = errors.Join(err, syncing.Wait()); err != nil {
		return err
	}
	for _, name := range end.Dropped {
		if files[name] {
			err = errors.Join(err, os.Remove(filepath.Join(blobs, name)))
		} else if bundles[name] {
			err = errors.Join(err, os.Remove(filepath.Join(blobs, name+".bundle")))
		}
		delete(files, name)
		delete(bundles, name)
	}
	for name := range bundles {
		syncing.Go(func() error { return unbundle(ctx, filepath.Join(blobs, name)) })
	}
	r.Files, r.Memories = len(files), len(bundles)
	return errors.Join(err, syncing.Wait())
}

// eachFile goes up to the contents, and reads those.
func (r *Reader) eachFile(ctx context.Context, end *contents, take func(*tar.Header) error) error {
	for ctx.Err() == nil {
		header, err := r.tar.Next()
		if err != nil {
			return ErrDamaged
		} else if header.Name == contentsEntry {
			return r.decode(json.Unmarshal, end)
		}
		if err := take(header); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// save writes the present entry to a file, and syncs that in a group unless it is nil.
func (r *Reader) save(place string, mode int, syncing *errgroup.Group) error {
	if err := os.MkdirAll(filepath.Dir(place), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(place, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	if _, err := io.Copy(file, r.tar); err != nil || syncing == nil {
		return errors.Join(err, file.Close())
	}
	syncing.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	return nil
}

func unbundle(ctx context.Context, repository string) error {
	bundle, err := os.Open(repository + ".bundle")
	if err != nil {
		return err
	}
	if err := errors.Join(notes.At(repository).Unbundle(ctx, bundle), bundle.Close()); err != nil {
		return fmt.Errorf("restore the Memory %s: %w", filepath.Base(repository), err)
	}
	return os.Remove(bundle.Name())
}

// Pages yields the tables. It ends without an error only if the whole archive was sound.
func (r *Reader) Pages() iter.Seq2[store.Page, error] {
	return func(yield func(store.Page, error) bool) {
		for {
			var page store.Page
			header, err := r.tar.Next()
			switch {
			case errors.Is(err, tarstream.ErrEnd):
				return
			case err != nil || !strings.HasPrefix(header.Name, tablesPrefix):
				err = ErrDamaged
			default:
				err = r.decode(pageDecoding.Unmarshal, &page)
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}
