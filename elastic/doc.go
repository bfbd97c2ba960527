// Package elastic lets a server call typed endpoints on daemons, over the best
// link that each endpoint's policy allows.
//
// Beside its Session Link a daemon can open Elastic Request Links: short-lived
// connections, each dialled with a single-use grant, that carry one request at a
// time. A demand link is dialled for a request. Warm links are kept ready while a
// person is active, and for nobody else.
//
// Make an [Invoker] over a [session.Server] and use [Call]; the daemon's half is
// package desktop. The example runs both.
//
// A read that is safe to retry survives the loss of its link, and a resumable body
// goes on from its last byte. A mutation is sent at most once: if its link fails,
// the caller gets [remote.CodeOutcomeUnknown].
package elastic
