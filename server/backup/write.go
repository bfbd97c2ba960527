package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/agentteam/agentteam/server/store"
)

const (
	// maxSnapshots bounds how often a blob may be deleted between a snapshot and its copy.
	maxSnapshots = 20
)

// Source is a server, which may be running.
type Source struct {
	Store *store.Store
	// Dir is the data directory, and Files are the files and directories to take from it, if they are there.
	Dir   string
	Files []string
	// Blobs is an absolute directory, or "" to leave them out.
	Blobs   string
	Version string
}

type writer struct {
	Source
	Summary
	ctx context.Context
	tar *tar.Writer
	// copied has, by path, the blobs in the archive, and absent those that could not be read.
	copied, absent map[string]store.Blob
}

// Write streams the database as it is at one moment, with just the blobs that it names then.
func Write(ctx context.Context, to io.Writer, source Source) (Summary, error) {
	packed, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return Summary{}, err
	}
	w := &writer{Source: source, ctx: ctx, tar: tar.NewWriter(packed), copied: map[string]store.Blob{}, absent: map[string]store.Blob{}}
	if err := w.write(); err != nil {
		packed.Reset(nil) // The frame gets no end, so what was written cannot pass for whole.
		return Summary{}, err
	}
	return w.Summary, errors.Join(w.tar.Close(), packed.Close())
}

func (w *writer) write() error {
	var blobs []store.Blob
	err := w.Store.Snapshot(w.ctx, func(s *store.Snapshot) (err error) {
		w.Manifest = Manifest{format, w.Version, s.Schema, time.Now().UTC().Truncate(time.Second), w.Blobs != ""}
		blobs, err = w.blobsOf(s)
		return err
	})
	if err == nil {
		err = w.addJSON(manifestEntry, w.Manifest)
	}
	for _, name := range w.Source.Files {
		if err == nil {
			err = w.addData(name)
		}
	}
	if err != nil {
		return err
	}
	// Files never change, so most can be copied before the database has to keep a snapshot.
	if _, err := w.addBlobs(slices.DeleteFunc(blobs, func(b store.Blob) bool { return b.Revision > 0 })); err != nil {
		return err
	}
	for range maxSnapshots {
		if err = w.Store.Snapshot(w.ctx, w.finish); !errors.Is(err, errOvertaken) {
			break
		}
	}
	return err
}

var errOvertaken = errors.New("the server deletes files more quickly than they can be copied: try again")

// finish writes the tables only once all that they name is in the archive.
func (w *writer) finish(s *store.Snapshot) error {
	if s.Schema != w.Schema {
		return errors.New("the database was migrated meanwhile: try again")
	}
	blobs, err := w.blobsOf(s)
	if err != nil {
		return err
	}
	if overtaken, err := w.addBlobs(blobs); err != nil {
		return err
	} else if overtaken {
		return errOvertaken
	}
	for _, b := range blobs {
		switch {
		case w.copied[b.Path] != b:
			w.Missing = append(w.Missing, b.Path)
			continue
		case b.Revision > 0:
			w.Memories++
		default:
			w.Summary.Files++
		}
		delete(w.copied, b.Path)
	}
	if err := w.addJSON(contentsEntry, contents{Dropped: slices.Sorted(maps.Keys(w.copied))}); err != nil {
		return err
	}
	number := 0
	var encoded bytes.Buffer
	for page, err := range s.Pages() {
		if encoded.Reset(); err == nil {
			err = cbor.MarshalToBuffer(page, &encoded)
		}
		if err == nil {
			err = w.add(tablesPrefix+partName(number)+"-"+page.Table+".cbor", int64(encoded.Len()), &encoded)
		}
		if err != nil {
			return err
		}
		number, w.Rows = number+1, w.Rows+int64(len(page.Rows))
	}
	return nil
}

func (w *writer) blobsOf(s *store.Snapshot) ([]store.Blob, error) {
	if w.Blobs == "" {
		return nil, nil
	}
	blobs, err := s.Blobs()
	if _, absent := os.Stat(w.Blobs); len(blobs) > 0 && absent != nil {
		return nil, fmt.Errorf("%w: give the --blobs that the server runs with", absent)
	}
	return blobs, err
}

// addBlobs reports whether one has just turned out to be gone. If the next snapshot still
// names that one, it was not deleted but lost.
func (w *writer) addBlobs(blobs []store.Blob) (overtaken bool, err error) {
	for _, b := range blobs {
		if w.copied[b.Path] == b {
			continue
		}
		place := filepath.Join(w.Blobs, filepath.FromSlash(b.Path))
		if b.Revision > 0 {
			err = w.addBundle(bundlesPrefix+b.Path, place)
		} else {
			err = w.addFile(blobsPrefix+b.Path, place, b.Size)
		}
		switch {
		case err == nil:
			w.copied[b.Path] = b
		case errors.Is(err, errGone):
			w.copied[b.Path] = store.Blob{} // The archive may have a part of it.
			overtaken, w.absent[b.Path] = overtaken || w.absent[b.Path] != b, b
		default:
			return false, fmt.Errorf("copy %s: %w", place, err)
		}
	}
	return overtaken, nil
}
