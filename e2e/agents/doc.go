// Package agents tests agents through real server and daemon processes, on loopback.
//
// The tests of delivery under faults use the scripted ACP agent, and so run with all
// other tests. Those behind the e2e tag use the real runtimes with a scripted model,
// and install them first.
package agents
