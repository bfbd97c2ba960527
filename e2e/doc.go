// Package e2e tests the real binary on hostile networks.
//
//	e2e/install.sh && go test -tags e2e -count=1 ./e2e  # as root, on Linux
//
// Each test builds three hosts of its own, as network namespaces that lead
// nowhere else:
//
//	desktop ──veth── router ──emulated line── server
//	10.0.0.2         10.0.0.1, NAT            192.0.2.1
//
// The router holds the firewall, and any proxy, resolver or captive portal. A
// reverse proxy runs beside the server.
//
// The tests assert outcomes and wait generously for them. How quickly they come
// is for package bench to measure. What needs a simulated clock or another
// release (an outage of an hour, a revoked key, a version mismatch) is tested in
// package session.
package e2e
