package browserd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error is why a call failed. With [errors.Is] it matches the Err value of its reason and that of its kind, and
// the context's error if the context ended the call.
type Error struct {
	// Stable, such as ELEMENT_NOT_FOUND. A newer daemon may give one that has no Err value of its own.
	Reason string
	// What was wrong and what to try.
	Message string
	// Whether the action reached the page: not_sent, sent or unknown.
	Input string
	// How long the daemon asks you to wait before trying again, if it does.
	RetryAfter time.Duration
	// In a batch: the step that failed, counted from 1.
	Step int

	code  codes.Code
	cause error
	// Waiting cannot mend it, as with a certificate that is not trusted.
	permanent bool
}

func (e *Error) Error() string {
	return e.Message
}

// Is serves [errors.Is].
func (e *Error) Is(target error) bool {
	known, ok := target.(*sentinel)
	return ok && (known.reason == e.Reason || known.kind && known.code == e.code)
}

// Unwrap returns the context's error if the context ended the call.
func (e *Error) Unwrap() error {
	return e.cause
}

type sentinel struct {
	reason string
	code   codes.Code
	// It stands for every reason of its code.
	kind bool
}

func (s *sentinel) Error() string {
	return s.reason
}

// newError fills in the reason from the code, or the code from the reason.
func newError(reason string, code codes.Code, message, input string) *Error {
	for _, target := range sentinels {
		known := target.(*sentinel)
		if known.reason == reason || reason == "" && known.kind && known.code == code {
			reason, code = known.reason, known.code
		}
	}
	return &Error{Reason: cmp.Or(reason, "UNKNOWN"), Message: message, Input: cmp.Or(input, "unknown"), code: code}
}

func invalid(message string) *Error {
	return newError("", codes.InvalidArgument, message, "not_sent")
}

func fromStatus(ctx context.Context, failure error, address string) *Error {
	answer := status.Convert(failure)
	var info *errdetails.ErrorInfo
	var advice *errdetails.RetryInfo
	for _, detail := range answer.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			info = detail
		case *errdetails.RetryInfo:
			advice = detail
		}
	}
	err := newError(info.GetReason(), answer.Code(), answer.Message(), info.GetMetadata()["input"])
	err.RetryAfter = advice.GetRetryDelay().AsDuration()
	switch {
	case info != nil:
	case answer.Code() == codes.Unavailable && strings.Contains(answer.Message(), "certificate"):
		err.Reason, err.permanent = "UNREACHABLE", true
		err.Message = fmt.Sprintf("no secure connection to %s: %s", address, answer.Message())
	case answer.Code() == codes.Unavailable:
		err.Reason = "UNREACHABLE"
		err.Message = fmt.Sprintf("no daemon answers at %s; start one with `browserd serve`", address)
		// Only its wording tells that gRPC had no connection on which to send the call.
		if strings.Contains(answer.Message(), "Error while dialing") {
			err.Input = "not_sent"
		}
	case answer.Code() == codes.DeadlineExceeded:
		err.cause = context.DeadlineExceeded
	case errors.Is(ctx.Err(), context.Canceled):
		err.Reason, err.cause = "CANCELLED", context.Canceled
	}
	return err
}
