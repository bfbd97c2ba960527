package userauth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/zalando/go-keyring"

	"github.com/agentteam/agentteam/daemon/profile"
)

// KeyStore holds the device key. Get's error is [fs.ErrNotExist] if there is none yet.
type KeyStore interface {
	fmt.Stringer
	Get() (string, error)
	Set(key string) error
}

// SystemKeyStore returns the keychain on macOS and Windows. Elsewhere a daemon
// outlives the desktop session that would unlock a keyring, so it is a [KeyFile].
func SystemKeyStore(home string) KeyStore {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return keychain(home)
	}
	return KeyFile(filepath.Join(home, "device.key"))
}

// KeyFile is the path of a file that only its owner can read.
type KeyFile string

func (f KeyFile) String() string { return string(f) }

// Get implements [KeyStore].
func (f KeyFile) Get() (string, error) {
	key, err := os.ReadFile(string(f))
	return string(key), err
}

// Set implements [KeyStore].
func (f KeyFile) Set(key string) error { return profile.WriteFile(string(f), []byte(key+"\n")) }

// keychain is the home whose key it holds.
type keychain string

const keychainService = "AgentTeam device key"

func (keychain) String() string { return `"` + keychainService + `" in the system's keychain` }

func (k keychain) Get() (string, error) {
	key, err := keyring.Get(keychainService, string(k))
	if errors.Is(err, keyring.ErrNotFound) {
		err = fs.ErrNotExist
	}
	return key, err
}

func (k keychain) Set(key string) error { return keyring.Set(keychainService, string(k), key) }

const keySize = 32

// deviceCipher makes the key at first use. It never replaces one, even a bad one:
// that would give up the logins which a restored key could still open.
func deviceCipher(keys KeyStore) (cipher.AEAD, error) {
	text, err := keys.Get()
	if errors.Is(err, fs.ErrNotExist) {
		fresh := make([]byte, keySize)
		rand.Read(fresh)
		text = base64.StdEncoding.EncodeToString(fresh)
		err = keys.Set(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the device key (%s) is out of reach, and no login is kept without it: %w", keys, err)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("the device key (%s) is damaged: restore it, or remove it and sign in again", keys)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
