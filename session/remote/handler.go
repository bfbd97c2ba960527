package remote

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// Answer is what a handler returns.
type Answer[Out any] struct {
	Output Out
	// Body may be nil. That of a resumable endpoint must be an [io.Seeker] too. It
	// is closed when the request ends, which may be during a Read. With an unknown
	// size each Read becomes a frame, so its producer should write in large parts.
	Body io.ReadCloser
	// Size is the length of Body, or [UnknownSize].
	Size int64
	// Validator is any string that changes whenever Body would. A body without one
	// is never resumed.
	Validator string
}

type validatorKey struct{}

// WantedValidator is that of the body which a handler's caller is resuming, if any. A
// handler that can still give that body, though it has a newer one, may do so.
func WantedValidator(ctx context.Context) string {
	validator, _ := ctx.Value(validatorKey{}).(string)
	return validator
}

func (s Selection) tell(ctx context.Context) context.Context {
	if s.Validator == "" {
		return ctx
	}
	return context.WithValue(ctx, validatorKey{}, s.Validator)
}

type handler struct {
	descriptor Descriptor
	run        func(ctx context.Context, input []byte, body io.Reader) (Answer[cbor.RawMessage], error)
}

// Handle makes x serve an endpoint. It must be called before x serves anything,
// and panics on an endpoint that is invalid or has a handler already.
//
// The handler's body is empty if the request has none. If it was cut short,
// reading it gives an error and never [io.EOF], so a mutation can roll back.
func Handle[In, Out any](x *Executor, endpoint Endpoint[In, Out], handle func(ctx context.Context, in In, body io.Reader) (Answer[Out], error)) {
	if err := endpoint.validate(); err != nil {
		panic(fmt.Sprintf("remote: endpoint %s: %v", endpoint.Scope(), err))
	}
	if x.handlers[endpoint.Scope()] != nil {
		panic(fmt.Sprintf("remote: endpoint %s has two handlers", endpoint.Scope()))
	}
	x.handlers[endpoint.Scope()] = &handler{endpoint.Descriptor, func(ctx context.Context, input []byte, body io.Reader) (Answer[cbor.RawMessage], error) {
		var in In
		if Decode(input, &in) != nil {
			return Answer[cbor.RawMessage]{}, Errorf(CodeBadRequest, "The input does not fit %s.", endpoint.Scope())
		}
		answer, err := handle(ctx, in, body)
		encoded := Answer[cbor.RawMessage]{Body: answer.Body, Size: answer.Size, Validator: answer.Validator}
		if err == nil {
			encoded.Output, err = Encode(answer.Output)
		}
		return encoded, err
	}}
}

// head applies the envelope's selection and limit to an answer, and leaves its
// body at the first byte to send. With [CodeBadRange] the head still has the size.
func (h *handler) head(envelope *Envelope, answer Answer[cbor.RawMessage]) (Head, error) {
	head := Head{Output: answer.Output, Size: answer.Size, Length: answer.Size, Validator: answer.Validator}
	selection := envelope.Selection
	switch {
	case selection.Validator != "" && selection.Validator != answer.Validator:
		return Head{}, Errorf(CodeChanged, "It changed while it was being read. Read it again from the start.")
	case answer.Validator != "" && (slices.Contains(selection.Unless, answer.Validator) || slices.Contains(selection.Unless, "*")):
		head.Unchanged = true
		return head, nil
	case answer.Body == nil:
		return head, nil
	}

	if selection.Offset != 0 || selection.Length != 0 {
		seeker, seekable := answer.Body.(io.Seeker)
		if !h.descriptor.Resumable || !seekable || answer.Size == UnknownSize || selection.Length < 0 {
			return Head{}, Errorf(CodeBadRequest, "%s cannot send a part of its answer.", h.descriptor.Scope())
		}
		if head.Offset = selection.Offset; head.Offset < 0 {
			head.Offset = max(0, head.Size+head.Offset)
		}
		if head.Offset >= head.Size {
			return Head{Size: head.Size, Validator: head.Validator}, Errorf(CodeBadRange, "The range starts past the end: there are %d bytes.", head.Size)
		}
		if head.Length -= head.Offset; selection.Length > 0 {
			head.Length = min(head.Length, selection.Length)
		}
		if _, err := seeker.Seek(head.Offset, io.SeekStart); err != nil {
			return Head{}, err
		}
	}
	head.HasBody = !selection.HeadOnly
	if limit := h.responseLimit(envelope); head.HasBody && limit > 0 && head.Length > limit {
		return Head{}, errBodyTooLarge(limit)
	}
	head.Striped = head.HasBody && envelope.Stripe && head.Length > BulkSize
	return head, nil
}

// responseLimit is the stricter of the server's limit and this daemon's own.
func (h *handler) responseLimit(envelope *Envelope) int64 {
	theirs, ours := envelope.Limits.ResponseBody, h.descriptor.Limits.ResponseBody
	if theirs <= 0 || ours > 0 && ours < theirs {
		return ours
	}
	return theirs
}
