// Package layout numbers the formats of all that is stored in a home: the profile, logins,
// the trash, recovery points, clones and the records in the journal.
//
// A release that changes one of them in a way that an earlier release would misread adds a
// step here. The number of steps is then in the home's file "format", so that the earlier
// release refuses the home before it has touched anything.
package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// steps[n] takes a home from format n to n+1. A crash may repeat it. Format 0 is a home
// without the file, such as a new one.
var steps = []func(home string) error{
	func(string) error { return nil },
}

func path(home string) string { return filepath.Join(home, "format") }

// Check refuses a home that a newer release has written.
func Check(home string) error {
	_, err := formatOf(home)
	return err
}

func formatOf(home string) (int, error) {
	text, err := os.ReadFile(path(home))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	format, err := strconv.ParseUint(strings.Trim(string(text), "\ufeff \t\r\n"), 10, 31)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s must hold one number, the format of that directory: if no newer agentteam has used it, delete the file", path(home))
	case int(format) > len(steps):
		return 0, fmt.Errorf("a newer agentteam wrote %s (format %d, and this one reads up to %d): update agentteam, or give this one an AGENTTEAM_HOME of its own", home, format, len(steps))
	}
	return int(format), nil
}

// Upgrade brings a home to the present format. The caller holds the home's lock, and gives
// a way to replace a file atomically.
func Upgrade(home string, write func(path string, data []byte) error) error {
	format, err := formatOf(home)
	for ; err == nil && format < len(steps); format++ {
		if err = steps[format](home); err == nil {
			err = write(path(home), fmt.Appendln(nil, format+1))
		}
		if err != nil {
			return fmt.Errorf("bring %s to format %d: %w", home, format+1, err)
		}
	}
	return err
}
