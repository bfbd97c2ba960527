package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

func TestCommandsTrustAProfilesAuthorityOnlyForItsServer(t *testing.T) {
	front := httptest.NewUnstartedServer(http.NotFoundHandler())
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	home := t.TempDir()
	t.Setenv("AGENTTEAM_HOME", home)
	entry := profile.Server{Name: "work", Pin: quictransport.Pin{1}, Key: "k", CAFile: filepath.Join(home, "ca.pem")}
	if err := os.WriteFile(entry.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for joined, trusted := range map[string]bool{front.URL + "/": true, "https://127.0.0.1:1": false} {
		entry.URL = joined
		if err := profile.Save(home, &profile.Profile{Servers: []profile.Server{entry}}); err != nil {
			t.Fatal(err)
		}
		transport, err := transportTo(front.URL, entry.Pin)
		if err != nil {
			t.Fatal(err)
		}
		answer, err := (&http.Client{Transport: transport}).Get(front.URL)
		if err == nil {
			answer.Body.Close()
		}
		if (err == nil) != trusted {
			t.Errorf("joined at %s, the call gives %v", joined, err)
		}
	}
}
