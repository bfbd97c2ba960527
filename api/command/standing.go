package command

// Standing is what a daemon has of a server's work, by which the server finds what either
// side has lost: the daemon with its journal, or the server by going back to a backup.
type Standing struct {
	// Stored is the last record that the daemon has dropped because the server had it.
	Stored Position
	Agents []Holding
	// Ended are the turns whose last record is in the outbox.
	Ended []string `cbor:",omitempty"`
}

// Holding is one agent's part of a [Standing].
type Holding struct {
	// Work is the highest that it has taken.
	Work
	// Queued and Running are the turns in its inboxes, oldest first.
	Queued, Running []string `cbor:",omitempty"`
}
