// Package tools is how a runtime's process calls back into AgentTeam.
//
// A [Tool] is defined once, with [Define]. The [Bridge] serves it through two doors on
// the daemon's loopback port: to the runtime's MCP client, and to `agentteam exec`.
// Behind both stands one [Lease], which belongs to one process and says who calls,
// from which conversation, and which tools there are. So the doors cannot differ in
// what they allow, where they send, or how much they return.
package tools
