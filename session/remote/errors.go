package remote

import (
	"context"
	"errors"
	"fmt"
)

// Code is the stable name of a failure. Endpoints may add codes of their own.
type Code string

// The transport's own codes.
const (
	CodeMachineOffline     Code = "MACHINE_OFFLINE"
	CodeMachineBusy        Code = "MACHINE_BUSY"
	CodeOutcomeUnknown     Code = "OUTCOME_UNKNOWN"
	CodeElasticUnavailable Code = "ELASTIC_UNAVAILABLE"
	CodeLinkFailed         Code = "LINK_FAILED"
	CodeUnsupported        Code = "ENDPOINT_UNSUPPORTED"
	CodeNotAllowed         Code = "ENDPOINT_NOT_ALLOWED"
	CodeTooLarge           Code = "TOO_LARGE"
	CodeDeadline           Code = "DEADLINE_EXCEEDED"
	CodeCancelled          Code = "CANCELLED"
	CodeChanged            Code = "CHANGED"
	CodeBadRange           Code = "RANGE_NOT_SATISFIABLE"
	CodeBadRequest         Code = "BAD_REQUEST"
	CodeProtocol           Code = "PROTOCOL_ERROR"
	CodeInternal           Code = "INTERNAL"
)

// Error is a failure that may be shown to the caller. It is the only kind that
// crosses a link: any other error's text could name a local path or a secret.
type Error struct {
	Code    Code   `cbor:"1,keyasint"`
	Message string `cbor:"2,keyasint"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an [Error]. The message should name the cause and the way out.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code that err has for a caller, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return Public(err).Code
}

// IsPublic reports whether err is or wraps an [Error]. Among the errors of an
// [Exchange], those that are not are failures of the link.
func IsPublic(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Public returns what a caller may learn of err, which must not be nil.
func Public(err error) *Error {
	if public, ok := errors.AsType[*Error](err); ok {
		return public
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return ErrDeadline
	case errors.Is(err, context.Canceled):
		return errCancelled
	}
	return errInternal
}

// ErrDeadline ends a request that got no head in time, or whose body stopped.
var ErrDeadline = &Error{CodeDeadline, "The machine did not answer in time. Try again."}

var (
	errCancelled = &Error{CodeCancelled, "The request was cancelled."}
	errInternal  = &Error{CodeInternal, "The request failed on the machine. Its daemon's log says why."}
)
