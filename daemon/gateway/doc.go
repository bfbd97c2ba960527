// Package gateway is all that the desktop app's renderer talks to.
//
// Every request carries a UI session. Those under [Prefix] are the daemon's own:
// they sign in to servers, select a workspace and add this computer to it, and
// other packages add theirs with [Route]. Every other request goes to the server
// that the session has selected, under the person's login, which the renderer
// never sees. specs/daemon/desktop-gateway.md is the contract.
package gateway
