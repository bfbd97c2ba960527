package elastic

import (
	"cmp"
	"context"
	"io"
	"io/fs"

	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// maxFruitless bounds resumptions in a row that bring no byte.
const maxFruitless = 8

// body is a reply's bytes, from however many assignments it takes.
type body struct {
	remote.ChunkReader
	call      *call
	delivered int64
	fruitless int
	err       error // how it ended
	// whole is the exchange that brought a small body all at once.
	whole *remote.Exchange
}

func (c *call) body() *body {
	b := &body{call: c}
	if c.current.whole {
		chunk := c.current.first
		b.whole = c.current.exchange
		_ = c.finish(nil)
		b.err = io.EOF
		b.Next = func() (rest []byte, err error) {
			if rest, chunk = chunk, nil; len(rest) == 0 {
				err = io.EOF
			}
			return rest, err
		}
		return b
	}
	b.Next = b.next
	return b
}

func (b *body) next() ([]byte, error) {
	c := b.call
	for b.err == nil {
		if b.wantsLanes() {
			b.resume()
			continue
		}
		chunk, err := c.current.next()
		switch {
		case err == nil:
			b.delivered, b.fruitless = b.delivered+int64(len(chunk)), 0
			// With the last bytes in hand the link is free, however slow the reader.
			if b.delivered == c.head.Length {
				b.end(nil)
			}
			return chunk, nil
		case err == io.EOF:
			b.end(nil)
		case remote.IsPublic(err) || c.ctx.Err() != nil:
			b.end(cmp.Or(c.ctx.Err(), err))
		default:
			b.resume()
		}
	}
	return nil, b.err
}

// wantsLanes reports that losses began after a long body did.
func (b *body) wantsLanes() bool {
	c := b.call
	_, stripe := c.current.via.machine.remedies(c.descriptor)
	return stripe && !c.envelope.Stripe && b.resumable() && c.head.Length-b.delivered > 4*remote.BulkSize
}

func (b *body) resumable() bool {
	c := b.call
	return c.descriptor.Resumable && c.head.Validator != "" && c.head.Length != remote.UnknownSize
}

// resume asks for the rest. The validator makes sure that it is the rest of the same.
func (b *body) resume() {
	c := b.call
	link := c.current.via.machine.session
	c.current.close()
	c.current = nil
	if link.Revoked() {
		b.end(session.ErrMachineOffline)
		return
	}
	if b.fruitless++; !b.resumable() || b.fruitless > maxFruitless {
		b.end(errLinkFailed)
		return
	}
	c.inv.metrics.fallback(c.descriptor.ID, whyResumed)
	left := c.head.Length - b.delivered
	c.envelope.Selection = remote.Selection{Offset: c.head.Offset + b.delivered, Length: left, Validator: c.head.Validator}
	if err := c.obtain(true); err != nil {
		b.end(err)
	} else if head := c.current.head; !head.HasBody || head.Length != left || head.Offset != c.envelope.Selection.Offset {
		b.end(errLinkFailed)
	}
}

func (b *body) end(err error) {
	if b.err == nil {
		b.err = cmp.Or(b.call.finish(err), io.EOF)
	}
}

// Close stops the daemon's work if the body has not been read to its end.
func (b *body) Close() error {
	if b.end(context.Canceled); b.whole != nil {
		b.whole.Recycle()
	}
	// What was left unread lay in a buffer that is now another request's.
	b.ChunkReader = remote.ChunkReader{Next: func() ([]byte, error) { return nil, fs.ErrClosed }}
	return nil
}
