package session

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/agentteam/agentteam/session/remote"
)

// Command is a typed message from the server to a daemon.
//
// Messages on one stream arrive in order, and at most once: one that is on its way
// when the link breaks is lost. Sending never blocks. Handlers run one at a time,
// so a slow one holds up its stream. A message that has no handler is dropped.
type Command[T any] struct {
	Name string
	// Control puts the message beside the heartbeats, ahead of the product's own.
	// Its handler must not block.
	Control bool
}

// Event is a [Command] in the other direction.
type Event[T any] Command[T]

type message struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Body cbor.RawMessage
}

// Send queues the command on a link.
func (c Command[T]) Send(link *Link, v T) error { return link.out.post(c.Name, c.Control, v) }

// Handle sets the command's handler. It must be called before [Client.Run].
func (c Command[T]) Handle(client *Client, handle func(*Generation, T)) {
	client.commands[c.Name] = decoding(handle)
}

// Send queues the event on the client's present link.
func (e Event[T]) Send(client *Client, v T) error {
	g := client.current.Load()
	if g == nil {
		return ErrOffline
	}
	return e.SendOn(g, v)
}

// SendOn queues the event on one link, for a series that must not go on over the next.
func (e Event[T]) SendOn(g *Generation, v T) error { return g.out.post(e.Name, e.Control, v) }

// Handle sets the event's handler. It must be called before the server accepts
// a link.
func (e Event[T]) Handle(server *Server, handle func(*Link, T)) {
	server.events[e.Name] = decoding(handle)
}

func (o *outboxes) post(name string, control bool, v any) error {
	body, err := remote.Encode(v)
	if err != nil {
		return err
	}
	if control {
		return o.control.send(kindMessage, message{Name: name, Body: body})
	}
	return o.product.send(kindMessage, message{Name: name, Body: body})
}

// handlers maps the names of messages to what is done with them.
type handlers[From any] map[string]func(From, []byte) error

func (h handlers[From]) dispatch(from From, payload []byte) error {
	return decoded(payload, func(m message) error {
		if handle := h[m.Name]; handle != nil {
			return handle(from, m.Body)
		}
		return nil
	})
}

func decoding[From, T any](handle func(From, T)) func(From, []byte) error {
	return func(from From, body []byte) error {
		return decoded(body, func(v T) error {
			handle(from, v)
			return nil
		})
	}
}

func decoded[T any](payload []byte, use func(T) error) error {
	var v T
	if err := remote.Decode(payload, &v); err != nil {
		return err
	}
	return use(v)
}

// readFrames hands each frame to handle until either fails. Kinds that handle does
// not know are for it to ignore: a later release may add some.
func readFrames(frames *remote.FrameReader, handle func(remote.Kind, []byte) error) error {
	for {
		kind, payload, err := frames.Next()
		if err == nil {
			err = handle(kind, payload)
		}
		if err != nil {
			return err
		}
	}
}
