//go:build e2e && !linux

package e2e

import "testing"

func TestNeedsLinux(t *testing.T) {
	t.Fatal("these tests make network namespaces, so they need Linux and root")
}
