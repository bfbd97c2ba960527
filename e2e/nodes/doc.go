// Package nodes tests a server of two real nodes, on PostgreSQL and behind nginx, with real
// daemons. Its tests are behind the e2e tag, and use only loopback.
package nodes
