//go:build !unix

package quictransport

import "syscall"

// clampSegments has nothing to set on Windows, which shrinks its segments by
// itself when large ones vanish.
func clampSegments(_, _ string, _ syscall.RawConn) error { return nil }
