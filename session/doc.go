// Package session keeps the Session Link: the one long-lived connection from a
// daemon to a server.
//
// A daemon runs a [Client], which dials, finds dead paths, changes carriers and
// reconnects by itself. A [Server] holds at most one current [Link] for each
// machine. Every link is a new Session Generation, and what belonged to the one
// before goes with it.
//
// A link has one stream for link control, one for the product's [Command] and
// [Event] messages, and one for each Remote Request in flight, which the client hands to
// its [remote.Executor].
package session
