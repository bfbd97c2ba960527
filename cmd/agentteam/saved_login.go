package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/layout"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// savedLogin is what "login" keeps. After "logout" the server and its pin stay, so that
// nobody is asked to confirm it again.
type savedLogin struct {
	URL       string            `json:"url"`
	Pin       quictransport.Pin `json:"pin"`
	User      string            `json:"user"`
	Workspace string            `json:"workspace"`
	client.Credentials
}

var errDamagedLogin = errors.New(`the saved login is damaged: run "agentteam login URL" again`)

func loginPath() (string, error) {
	home, err := profile.Home()
	if err == nil {
		err = layout.Check(home)
	}
	return filepath.Join(home, "login.json"), err
}

// readLogin gives the zero login if none is saved.
func readLogin() (login savedLogin, err error) {
	path, err := loginPath()
	if err != nil {
		return login, err
	}
	text, err := robustio.ReadFile(path) // Windows refuses while another command replaces it.
	if errors.Is(err, fs.ErrNotExist) {
		return login, nil
	} else if err == nil && json.Unmarshal(text, &login) != nil {
		return savedLogin{}, fmt.Errorf("%s: %w", path, errDamagedLogin)
	}
	return login, err
}

// changeLogin lets one command at a time change the saved login. A damaged one counts as none.
func changeLogin(ctx context.Context, change func(*savedLogin) error) error {
	path, err := loginPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "login.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	login, err := readLogin()
	if err != nil && !errors.Is(err, errDamagedLogin) {
		return err
	}
	if err := change(&login); err != nil {
		return err
	}
	text, err := json.MarshalIndent(login, "", "  ")
	if err != nil {
		return err
	}
	return profile.WriteFile(path, text)
}

// client calls with the login, and keeps the saved one in step with it.
func (l savedLogin) client() (*client.Client, error) {
	transport, err := transportTo(l.URL, l.Pin)
	keep := func(ctx context.Context, renew func(client.Credentials) (client.Credentials, error)) error {
		return changeLogin(ctx, func(now *savedLogin) (err error) {
			if now.URL != l.URL || now.User != l.User || now.Refresh == "" {
				return errors.New("the saved login was ended or replaced while this command ran: run it again")
			}
			now.Credentials, err = renew(now.Credentials)
			return err
		})
	}
	c := client.New(l.URL, "", client.NewSession(l.URL, transport, l.Credentials, keep))
	c.Workspace = l.Workspace
	return c, err
}

// signOut ends a login that is no longer saved. One that had ended before is no failure.
func (l savedLogin) signOut(ctx context.Context) error {
	transport, err := transportTo(l.URL, l.Pin)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	forget := func(_ context.Context, renew func(client.Credentials) (client.Credentials, error)) error {
		_, err := renew(l.Credentials)
		return err
	}
	if err = client.New(l.URL, "", client.NewSession(l.URL, transport, l.Credentials, forget)).SignOut(ctx); loginEnded(err) {
		return nil
	}
	return err
}
