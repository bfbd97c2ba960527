package git

import (
	"fmt"
	"io"
	"strings"
)

// Fields splits output whose fields each end in a NUL.
func Fields(output []byte) []string {
	fields := strings.Split(string(output), "\x00")
	return fields[:len(fields)-1]
}

// Records is the input for a command that reads fields which end in a NUL.
func Records(fields []string) io.Reader {
	if len(fields) == 0 {
		return nil
	}
	return strings.NewReader(strings.Join(fields, "\x00") + "\x00")
}

// Quote writes a name in double quotes, the way git reads it back.
func Quote(name string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// parseConfig reads "git config --list -z". The last value of a key wins.
func parseConfig(output string) map[string]string {
	config := map[string]string{}
	for _, entry := range Fields([]byte(output)) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = value
	}
	return config
}

// parsePlace reads the lines of rev-parse, which has no -z. The prefix and the
// git directory may hold newlines, but the prefix has as many slashes as the way up.
func parsePlace(output string) (format, up, prefix, gitDir string, ok bool) {
	lines := strings.SplitN(output, "\n", 4)
	if len(lines) < 4 {
		return "", "", "", "", false
	}
	format, up = lines[1], lines[2]
	parts := strings.SplitAfterN(lines[3], "/", strings.Count(up, "/")+1)
	if len(parts) == 0 {
		return "", "", "", "", false
	}
	gitDir, ok = strings.CutPrefix(parts[len(parts)-1], "\n")
	return format, up, strings.Join(parts[:len(parts)-1], ""), gitDir, ok && (format == "sha1" || format == "sha256")
}
