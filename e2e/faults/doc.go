// Package faults keeps a real deployment under load while it breaks its parts, and then
// checks the history of what the clients were told. docs/faults.md describes the method.
// The run is behind the e2e tag and needs root; the checker's own tests need neither.
package faults
