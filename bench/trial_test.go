package bench

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/bench/rig"
)

func TestAReadAcceptsOnlyTheExactFile(t *testing.T) {
	f := file{"f", 17, func() ([]byte, error) { return []byte("abcdefg"), nil }}
	folder := t.TempDir()
	if err := f.create(t.Context(), folder); err != nil {
		t.Fatal(err)
	}
	exact, err := os.ReadFile(filepath.Join(folder, f.name))
	if string(exact) != "abcdefgabcdefgabc" {
		t.Fatalf("the file is %q, %v", exact, err)
	}
	for name, c := range map[string]struct {
		body []byte
		want error
	}{
		"exact":   {exact, nil},
		"altered": {bytes.Replace(exact, []byte("gabc"), []byte("gaXc"), 1), errWrongBytes},
		"short":   {exact[:16], io.ErrUnexpectedEOF},
		"long":    {[]byte(string(exact) + "d"), errWrongBytes},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(c.body) }))
		peer := trial{client: rig.NewClient(nil, ""), url: func(string) string { return server.URL }}
		if _, err := peer.read(t.Context(), request{file: f}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		server.Close()
	}
}

func TestSamplingEnds(t *testing.T) {
	for name, c := range map[string]struct {
		trial    *trial
		effort   effort
		each     time.Duration
		want     int
		cutShort bool
	}{
		"at the count":                {&trial{}, effort{samples: 30}, time.Second, 30, false},
		"at the budget":               {&trial{}, effort{30, 5 * time.Second}, time.Second, 5, false},
		"at the count of the flag":    {&trial{samples: 7}, effort{30, time.Second}, time.Second, 7, false},
		"at the count for a rival":    {&trial{hopeless: 100 * ms}, effort{samples: 150}, 90 * ms, 150, false},
		"early for a slow peer":       {&trial{hopeless: 100 * ms}, effort{samples: 150}, 200 * ms, 11, false},
		"inside a peer's long sample": {&trial{hopeless: 2 * time.Second}, effort{samples: 3}, time.Minute, 1, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			got, err := c.trial.sample(t.Context(), c.effort, func(ctx context.Context) (time.Duration, error) {
				began := time.Now()
				err := pause(ctx, c.each)
				return time.Since(began), err
			})
			if err != nil || len(got.times) != c.want || got.quantile(0.5).CutShort != c.cutShort {
				t.Errorf("%s: %+v, %v", name, got, err)
			}
		})
	}
}

func TestOptionsChooseJobsOrNameTheMistake(t *testing.T) {
	jobs, err := Options{Cases: []string{"2", "links"}, Lines: []string{"slow", "loopback"}}.jobs()
	var got []string
	for _, j := range jobs {
		got = append(got, j.name+" on "+j.network.name)
	}
	if want := "busy on slow, links on loopback"; err != nil || strings.Join(got, ", ") != want {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
	for want, options := range map[string]Options{
		`no case "13"`:        {Cases: []string{"13"}},
		`no line "moon"`:      {Lines: []string{"moon"}},
		`no carrier "udp"`:    {Carriers: []string{"udp"}},
		"runs on loopback":    {Cases: []string{"idle"}, Lines: []string{"loopback"}},
		`no built-in peer ""`: {Against: []string{""}},
	} {
		if _, err := options.jobs(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
