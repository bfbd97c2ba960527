package userauth

import (
	"bytes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/profile"
)

// Path returns the place of the saved logins in a home.
func Path(home string) string { return filepath.Join(home, "auth.yaml") }

// saved is the whole file.
type saved struct {
	Accounts   []savedAccount `yaml:"accounts"`
	LastTarget string         `yaml:"last_target,omitempty"`
}

type savedAccount struct {
	URL        string    `yaml:"url"`
	Pin        string    `yaml:"pin"`
	CAFile     string    `yaml:"ca_file,omitempty"`
	User       api.Ref   `yaml:"user"`
	Workspaces []api.Ref `yaml:"workspaces"`
	// Sealed is the refresh token, encrypted.
	Sealed string `yaml:"encrypted_refresh_token"`
}

// server is sealed with the token, so no edit of the file can send it elsewhere.
func (a savedAccount) server() []byte { return []byte(a.URL + " " + a.Pin + " " + a.CAFile) }

func (a *savedAccount) seal(key cipher.AEAD, token string) {
	a.Sealed = base64.StdEncoding.EncodeToString(key.Seal(nil, nil, []byte(token), a.server()))
}

func (a savedAccount) open(key cipher.AEAD) (string, error) {
	sealed, _ := base64.StdEncoding.DecodeString(a.Sealed) // what is left of bad text does not open
	token, err := key.Open(nil, nil, sealed, a.server())
	if err != nil {
		return "", damagedError("it was changed, or written under another device key")
	}
	return string(token), nil
}

// damagedError is a file that no retry will read. It never quotes the file.
type damagedError string

func (e damagedError) Error() string { return string(e) }

func read(path string) (file saved, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		err = profile.RefuseTags(text)
	}
	if err == nil {
		err = yaml.NewDecoder(bytes.NewReader(text), yaml.DisallowUnknownField()).Decode(&file)
	}
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return saved{}, damagedError(fmt.Sprintf("line %d makes no sense", located.GetToken().Position.Line))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return saved{}, damagedError("it is not YAML")
	}
	return file, nil
}

func write(path string, file saved) error {
	text, err := yaml.MarshalWithOptions(file, yaml.IndentSequence(true))
	if err != nil {
		return err
	}
	return profile.WriteFile(path, text)
}

// setAside keeps a damaged file under a name that nothing else has.
func setAside(path string) error {
	err := os.Rename(path, path+".damaged-"+time.Now().UTC().Format("20060102T150405.000000"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
