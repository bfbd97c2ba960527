// Package agent runs coding agents' own programs, the runtimes, and turns what they
// do into one set of events.
//
// A caller makes one [Runtimes], asks it what is installed, and starts a [Process]
// for each conversation. It sends the process one turn at a time, reads its events
// until their channel closes, and answers the requests among them.
//
// A [Driver] knows one runtime's protocol and nothing else. It is handed a [Host],
// through which it starts programs, emits events and asks people. What is the same
// for all runtimes stays here: finding them as the owner's shell would, noticing a
// crash or silence, keeping the machine awake, and leaving no process behind.
package agent
