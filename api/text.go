package api

import "strings"

// CleanText returns text as any database can keep it. PostgreSQL refuses NUL and invalid
// UTF-8, and SQLite cuts at the one and hands the other on, so both become U+FFFD.
func CleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
