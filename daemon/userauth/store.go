// Package userauth keeps the logins of the person at the desktop app, one for each server.
//
// A [Store] saves them in auth.yaml, with each refresh token encrypted under a device
// key. Passwords and access tokens are never written. An [Account] is a transport that
// signs requests with its login, so no other package holds a token. Machine keys are
// not here: they belong to package profile.
package userauth

import (
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// StorageError is a failure on this computer, which says nothing against a login.
type StorageError struct{ error }

func (e StorageError) Unwrap() error { return e.error }

// Store is a home's logins. It is safe for concurrent use.
type Store struct {
	path    string
	keys    KeyStore
	changed func()

	// writing is held from reading the fields below until the file has them.
	writing sync.Mutex
	key     cipher.AEAD

	mu       sync.Mutex // to change the fields below, hold writing too
	loaded   bool
	damage   error
	accounts []*Account
	last     string
}

// NewStore reads nothing yet, so a daemon without a desktop app never asks for the
// device key. It calls changed, with no lock held, when an account comes, goes or changes.
func NewStore(home string, keys KeyStore, changed func()) *Store {
	return &Store{path: Path(home), keys: keys, changed: changed}
}

// Load reads the file unless it has done so. After a [StorageError] it may be called again.
// A damaged file counts as one without accounts: see [Store.Damage].
func (s *Store) Load() error {
	s.mu.Lock()
	loaded := s.loaded
	s.mu.Unlock()
	if loaded {
		return nil
	}
	defer s.changed()
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.loaded {
		return nil
	}
	accounts, last, err := s.read()
	if _, damaged := errors.AsType[damagedError](err); damaged {
		err = fmt.Errorf("the saved logins in %s cannot be used, because %w. Sign in again; the file is kept", s.path, err)
	} else if err != nil {
		return StorageError{fmt.Errorf("read the saved logins: %w", err)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded, s.damage, s.accounts, s.last = true, err, accounts, last
	return nil
}

func (s *Store) read() (accounts []*Account, last string, err error) {
	file, err := read(s.path)
	if err != nil {
		return nil, "", err
	}
	for _, entry := range file.Accounts {
		if err := s.unlock(); err != nil {
			return nil, "", err
		}
		refresh, err := entry.open(s.key)
		if err != nil {
			return nil, "", err
		}
		server, err := ParseServer(entry.URL, entry.Pin)
		if err != nil {
			return nil, "", err
		}
		server.CAFile = entry.CAFile
		accounts = append(accounts, s.newAccount(server, entry.User, entry.Workspaces, client.Credentials{Refresh: refresh}))
	}
	return accounts, file.LastTarget, nil
}

// unlock needs writing.
func (s *Store) unlock() (err error) {
	if s.key == nil {
		s.key, err = deviceCipher(s.keys)
	}
	return err
}

// Damage says why the file's logins are not there, if they are not.
func (s *Store) Damage() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.damage
}

// Accounts returns the logins in a slice that nobody may modify.
func (s *Store) Accounts() []*Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accounts
}

// Last returns the ID of the target that a new session starts with.
func (s *Store) Last() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// SetLast saves that ID, which may be empty.
func (s *Store) SetLast(id string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if id == s.last {
		return nil
	}
	return s.save(s.accounts, id)
}

// save needs writing. The store changes only if the file does.
func (s *Store) save(accounts []*Account, last string) error {
	file := saved{LastTarget: last}
	for _, a := range accounts {
		entry := savedAccount{URL: a.URL, Pin: a.Pin.String(), CAFile: a.CAFile, User: a.User, Workspaces: a.Workspaces()}
		entry.seal(s.key, a.refresh)
		file.Accounts = append(file.Accounts, entry)
	}
	var err error
	if s.damage != nil {
		err = setAside(s.path)
	}
	if err == nil {
		err = write(s.path, file)
	}
	if err != nil {
		return StorageError{fmt.Errorf("save the logins: %w", err)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.damage, s.accounts, s.last = nil, accounts, last
	return nil
}

// SignIn saves the login that signIn gets, in place of any that the server had. It
// makes sure of the device key first, because signIn may spend a link.
func (s *Store) SignIn(ctx context.Context, server Server, signIn func(*client.Client) (api.SignedIn, error)) (*Account, error) {
	if err := s.ready(); err != nil {
		return nil, err
	}
	way := newWay(server)
	defer way.close()
	login, err := signIn(client.New(server.URL, "", way))
	if err != nil {
		return nil, err
	}
	if login.Tokens == nil {
		return nil, errors.New("the server signed in without giving tokens")
	}
	account := s.newAccount(server, api.Ref{ID: login.User.ID, Name: login.User.Name}, refsOf(login.Workspaces), client.CredentialsOf(*login.Tokens))
	replaced, err := s.replace(server.URL, account)
	if err != nil {
		account.signOut(ctx)
		return nil, err
	}
	if replaced != nil {
		replaced.signOut(ctx)
	}
	return account, nil
}

func (s *Store) ready() error {
	if err := s.Load(); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.unlock(); err != nil {
		return StorageError{err}
	}
	return nil
}

// SignOut forgets a server's login, and ends it on the server if that can be reached.
func (s *Store) SignOut(ctx context.Context, serverURL string) error {
	removed, err := s.replace(serverURL, nil)
	if removed != nil {
		removed.signOut(ctx)
	}
	return err
}

func (s *Store) replace(serverURL string, with *Account) (old *Account, err error) {
	defer s.changed()
	s.writing.Lock()
	defer s.writing.Unlock()
	accounts := slices.Clone(s.accounts)
	if i := slices.IndexFunc(accounts, func(a *Account) bool { return a.URL == serverURL }); i >= 0 {
		old = accounts[i]
		accounts = slices.Delete(accounts, i, i+1)
	}
	if with != nil {
		accounts = append(accounts, with)
	} else if old == nil {
		return nil, nil
	}
	if err := s.save(accounts, s.last); err != nil {
		return nil, err
	}
	return old, nil
}

// Close closes the idle connections to every server.
func (s *Store) Close() {
	for _, account := range s.Accounts() {
		account.way.close()
	}
}
