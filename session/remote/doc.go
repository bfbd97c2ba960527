// Package remote defines a Remote Request: one typed operation that a server
// asks of a daemon over one stream, whichever link that stream is on.
//
// Describe an operation once, as an [Endpoint]. The daemon gives it a handler
// with [Handle]; the server lists it in a [Registry] and calls it through package
// elastic. A handler sees input, output and bodies, and never a link.
//
// The [Executor] enforces each request's version, deadline, cancel token and
// limits. Bodies stream with back-pressure, and one that is cut short is always
// an error. Only an [Error] crosses a link.
package remote
