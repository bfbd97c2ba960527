package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/daemon/profile"
)

const (
	handlerName = "agentteam-join.desktop"
	linkType    = "x-scheme-handler/agentteam"
)

const desktopEntry = `[Desktop Entry]
Type=Application
Name=AgentTeam
Comment=Add this computer to an AgentTeam server
Exec=%s handler open --hold --home %s -- %%u
Terminal=true
NoDisplay=true
MimeType=` + linkType + `;
`

func handlerPath() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("on this system the desktop application opens agentteam:// links")
	}
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		userHome, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(userHome, ".local", "share")
	}
	return filepath.Join(data, "applications", handlerName), nil
}

// InstallHandler has a Linux desktop open agentteam:// links with this program, in a
// terminal, for a home. It returns the path of the desktop entry.
func InstallHandler(ctx context.Context, home string) (string, error) {
	path, err := handlerPath()
	if err != nil {
		return "", err
	}
	self, err := program()
	if err != nil {
		return "", err
	}
	if !utf8.ValidString(self+home) || strings.ContainsFunc(self+home, unicode.IsControl) {
		return "", fmt.Errorf("a desktop entry can name only plain text: move %q or %q", self, home)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := profile.WriteFile(path, fmt.Appendf(nil, desktopEntry, execWord(self), execWord(home))); err != nil {
		return "", err
	}
	if err := run(ctx, "xdg-mime", "default", handlerName, linkType); err != nil {
		return "", fmt.Errorf("%w: xdg-utils must be installed to make %s the default", err, path)
	}
	return path, nil
}

// UninstallHandler removes the desktop entry. Desktops skip a default that is gone.
func UninstallHandler() error {
	path, err := handlerPath()
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// execWord escapes twice: for the command line, and for the file. It quotes only where
// it must, since xdg-open by itself does not understand quotes.
func execWord(word string) string {
	word = strings.ReplaceAll(word, "%", "%%")
	if !strings.ContainsAny(word, " \"'\\><~|&;$*?#()`") {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", "$", `\\$`).Replace(word) + `"`
}
