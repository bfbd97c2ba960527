package enrol

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/daemon/internal/testserver"
	"github.com/agentteam/agentteam/daemon/profile"
)

var must = testserver.Must

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func saved(t *testing.T, home string) []profile.Server {
	p, err := profile.Load(home)
	must(t, err)
	return p.Servers
}

func TestJoinKeepsTheInviteWhenItCannotSucceed(t *testing.T) {
	server, home := testserver.New(t), t.TempDir()
	entry := server.Entry(server.Listen(true))

	wrongPin := entry
	wrongPin.Pin[0]++
	_, err := Join(t.Context(), home, wrongPin, "token")
	wantError(t, err, "does not match the pin")

	must(t, os.WriteFile(profile.Path(home), []byte("typo: 1\n"), 0o600))
	_, err = Join(t.Context(), home, entry, "token")
	wantError(t, err, "line 1")

	must(t, profile.Save(home, &profile.Profile{Servers: []profile.Server{entry}}))
	_, err = Join(t.Context(), home, entry, "token")
	wantError(t, err, "already joined")

	if n := server.Secrets.Load(); n > 0 {
		t.Errorf("the token was sent %d times", n)
	}
}

func TestJoinNamesACaptivePortalAndSavesNothing(t *testing.T) {
	entry, home := testserver.New(t).Entry(""), t.TempDir()
	entry.URL, entry.CAFile = testserver.Front(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html>Welcome to our hotel</html>")
	}))
	_, err := Join(t.Context(), home, entry, "token")
	wantError(t, err, "not as an AgentTeam server")
	if servers := saved(t, home); len(servers) > 0 {
		t.Errorf("saved %+v", servers)
	}
}

func TestCompanyCACountsOnlyOnceItIsNamed(t *testing.T) {
	server := testserver.New(t)
	url, caFile := testserver.Front(t, server)
	entry, home := server.Entry(url), t.TempDir()
	_, err := Join(t.Context(), home, entry, "token")
	wantError(t, err, "not trusted")

	entry.CAFile = caFile
	_, err = Join(t.Context(), home, entry, "token")
	must(t, err)
	if got := saved(t, home)[0].CAFile; got != caFile {
		t.Errorf("the profile names %q", got)
	}

	t.Setenv("AGENTTEAM_CA_FILE", caFile)
	_, err = Join(t.Context(), t.TempDir(), server.Entry(url), "token")
	must(t, err)

	t.Setenv("AGENTTEAM_CA_FILE", profile.Path(home))
	_, err = Join(t.Context(), t.TempDir(), server.Entry(url), "token")
	wantError(t, err, "no PEM certificate")
}

func TestMoveIsSavedOnlyWhereThePinnedKeyAnswers(t *testing.T) {
	t.Parallel()
	server, stranger, home := testserver.New(t), testserver.New(t), t.TempDir()
	entry := server.Entry(server.Listen(true))
	must(t, profile.Save(home, &profile.Profile{Servers: []profile.Server{entry}}))

	_, err := Move(t.Context(), home, "", Destination{URL: stranger.Listen(true), TrustCertificate: true})
	wantError(t, err, "does not match the pin")
	url, caFile := testserver.Front(t, stranger)
	_, err = Move(t.Context(), home, "", Destination{URL: url, CAFile: caFile})
	wantError(t, err, "--trust-certificate")
	if got := saved(t, home)[0].URL; got != entry.URL || stranger.Secrets.Load() > 0 {
		t.Errorf("the URL is %s, or the stranger was sent the key", got)
	}

	url = server.Listen(false)
	_, err = Move(t.Context(), home, "", Destination{URL: " " + strings.TrimPrefix(url, "https://") + "/"})
	if got := saved(t, home)[0].URL; err != nil || got != url {
		t.Errorf("the URL is %s, %v; want %s", got, err, url)
	}
	url, caFile = testserver.Front(t, server)
	_, err = Move(t.Context(), home, "", Destination{URL: url, CAFile: caFile, TrustCertificate: true})
	if got := saved(t, home)[0]; err != nil || got.URL != url || got.CAFile != caFile {
		t.Errorf("saved %+v, %v", got, err)
	}
}
