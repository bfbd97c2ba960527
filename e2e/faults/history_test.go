package faults

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/agentteam/agentteam/api"
)

// outcome is what a client was told of a change.
type outcome string

const (
	acknowledged outcome = "acknowledged"
	refused      outcome = "refused" // so it must have had no effect
	unknown      outcome = "unknown" // so it may have, once and whole, at any later time
)

// span is when a client waited, since the start of the run.
type span struct{ began, ended time.Duration }

// parts are the files of a register. One upload writes them all.
var parts = []string{"left", "right"}

// register is a directory that one client replaces or deletes, again and again, and others read.
// Whatever a change removes goes to the trash, so each version leaves a trace that can be counted.
type register struct {
	name string
	// changes are in the writer's order, and a version is an index of them.
	changes []change
	reads   []read
	// kept counts the sound copies of each version's parts, in the folder and the trash.
	kept map[copyOf]int
}

type change struct {
	span
	deletes bool
	outcome outcome
	answer  string
}

type copyOf struct {
	version int
	part    string
}

// Versions that are no index.
const (
	absent  = -1
	garbled = -2
)

type read struct {
	span
	version int
}

// chat is a conversation with an agent that answers each message with [replyTo].
type chat struct {
	name string
	// sent has the ID under which each text was acknowledged, or "".
	sent map[string]string
	// stored is the conversation at the end, and prompts how often the runtime got each text.
	stored  []api.Message
	prompts map[string]int
}

type history struct {
	registers []*register
	chats     []*chat
	// events are the stored ones, as a viewer got them.
	events []api.Event
	// wrong are findings that need no history, such as a download with other bytes.
	wrong []string
}

func script(word string) string { return "[[sleep 100ms]][[say " + word + "]]" }

func replyTo(text string) string { return text[len(script(""))-len("]]") : len(text)-len("]]")] }

// content begins with its own name, and the rest follows from that. One in 32 spans many packets.
func content(name, part string, version int) []byte {
	head := fmt.Appendf(nil, "%s %s %d\n", name, part, version)
	source := rand.NewChaCha8(sha256.Sum256(head))
	size := source.Uint64() % 3000
	if source.Uint64()%32 == 0 {
		size *= 50
	}
	noise := make([]byte, size)
	_, _ = source.Read(noise)
	return append(head, noise...)
}

// identify says whose content data is. Unless it is whole, its start will do.
func identify(data []byte, whole bool) (name, part string, version int) {
	if _, err := fmt.Fscanf(bytes.NewReader(data), "%s %s %d\n", &name, &part, &version); err != nil {
		return name, part, garbled
	}
	if right := content(name, part, version); !bytes.HasPrefix(right, data) || whole && len(data) < len(right) {
		return name, part, garbled
	}
	return name, part, version
}
