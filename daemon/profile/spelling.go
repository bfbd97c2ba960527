package profile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// asListed spells an absolute path as its directories list it, and keeps its links. macOS
// opens ~/Src as ~/src too, but git and the runtimes report only the first.
func asListed(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	entries, _ := os.ReadDir(parent) // What cannot be listed stays as it was typed.
	if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name }) {
		for _, entry := range entries {
			if strings.EqualFold(norm.NFC.String(entry.Name()), norm.NFC.String(name)) {
				name = entry.Name()
			}
		}
	}
	return filepath.Join(asListed(parent), name)
}
