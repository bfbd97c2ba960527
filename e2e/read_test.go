//go:build e2e && linux

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/bench/rig"
)

// file is one that the desktops share. Its bytes are random, so none can be
// compressed away, repeated or skipped unnoticed.
type file struct {
	name string
	size int64
}

var (
	small  = file{"small.bin", 4 << 10}
	medium = file{"medium.bin", 2 << 20}
	large  = file{"large.bin", 256 << 20}
)

const note = "read from behind a NAT"

func (f file) content() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), f.size) }

func createFiles(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string]io.Reader{
		small.name: small.content(), medium.name: medium.content(), large.name: large.content(), "note.txt": strings.NewReader(note),
	} {
		out, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(out, content)
		if err = errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return nil
}

// download is one HTTP answer that a test reads at its own pace, checking each byte.
type download struct {
	file       file
	route      rig.Route
	body, want io.Reader
	offset     int64
	close      func()
	// stalled ends a download that makes no progress. A slow one may only have a busy processor.
	stalled *time.Timer
}

func (d *desktop) open(f file, query string) (*download, error) {
	ctx, cancel := context.WithCancel(d.t.Context())
	stalled := time.AfterFunc(2*patience, cancel)
	response, err := d.server.Client.Open(ctx, d.FileURL(f.name)+query, nil) //nolint:bodyclose // cancel ends it
	if err != nil {
		cancel()
		return nil, fmt.Errorf("read %s: %w", f.name, err)
	}
	return &download{file: f, route: rig.Answer{Header: response.Header}.Route(), body: response.Body, want: f.content(), close: cancel, stalled: stalled}, nil
}

func (l *download) readTo(offset int64) error {
	size := min(offset-l.offset, 256<<10)
	got, want := make([]byte, size), make([]byte, size)
	for l.offset < offset {
		size = min(size, offset-l.offset)
		if _, err := io.ReadFull(l.body, got[:size]); err != nil {
			return fmt.Errorf("%s broke off after %d bytes: %w", l.file.name, l.offset, err)
		}
		if _, _ = io.ReadFull(l.want, want[:size]); !bytes.Equal(got[:size], want[:size]) {
			return fmt.Errorf("%s has wrong bytes after %d", l.file.name, l.offset)
		}
		l.offset += size
		l.stalled.Reset(2 * patience)
	}
	return nil
}

func (l *download) finish() error {
	defer l.close()
	if err := l.readTo(l.file.size); err != nil {
		return err
	}
	if extra, err := io.Copy(io.Discard, l.body); extra > 0 || err != nil {
		return errors.Join(fmt.Errorf("%s did not end cleanly, with %d bytes too many", l.file.name, extra), err)
	}
	return nil
}

func (d *desktop) tryRead(f file, query string) (rig.Route, error) {
	l, err := d.open(f, query)
	if err != nil {
		return rig.Route{}, err
	}
	return l.route, l.finish()
}

// read makes one request, which must bring the whole file.
func (d *desktop) read(f file) rig.Route {
	d.t.Helper()
	route, err := d.tryRead(f, "")
	must(d.t, err)
	return route
}

const asDownload = "?download=1"

// serves checks that both the Session Link and request links work on a carrier.
func (d *desktop) serves(carrier string) {
	d.t.Helper()
	d.awaitCarrier(carrier)
	d.read(medium)
	d.awaitWarmLink(carrier)
	d.read(medium)
}

// keepReading reads ten times a second until stop is called. No read may fail.
func (d *desktop) keepReading() (stop func()) {
	done := make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() {
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(100 * time.Millisecond):
			}
			if _, err := d.tryRead(small, ""); err != nil && d.t.Context().Err() == nil {
				d.t.Error(time.Now().Format(time.TimeOnly), err)
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		reader.Wait()
	})
	d.t.Cleanup(stop)
	return stop
}

// cat reads as a person would from the desktop's own network: out through
// whatever lies on the way to the server's public URL, and back.
func (d *desktop) cat(env ...string) {
	d.t.Helper()
	output, err := rig.Command{
		Host: d.Config.Host, Args: []string{binary, "cat", "desk:" + rig.FolderName + "/note.txt"},
		Env: append([]string{"AGENTTEAM_HOME=" + d.t.TempDir(), "AGENTTEAM_URL=https://" + serverIP, "AGENTTEAM_TOKEN=" + d.server.Token}, env...),
	}.Output(d.t.Context())
	must(d.t, err)
	if output != note {
		d.t.Errorf("cat printed %q, want %q", output, note)
	}
}
