package browserd

import (
	"context"
	"errors"
	"fmt"

	"browserd/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Steps collects actions for [Session.Batch]. The zero value is ready to use. It holds the results of its
// latest run, so give each goroutine its own.
type Steps struct {
	steps []*step
}

// Result is where a step's result arrives.
type Result[T any] struct {
	step *step
	read func(proto.Message) T
}

// Value returns what the action's method would have returned, or the zero value if the step has not succeeded.
func (r *Result[T]) Value() (value T) {
	if r.Succeeded() {
		value = r.read(r.step.call.reply)
	}
	return value
}

// Succeeded reports whether the batch ran this step to its end.
func (r *Result[T]) Succeeded() bool {
	return r.step.succeeded
}

type step struct {
	call      *rpcCall
	succeeded bool
}

func addStep[T any](s *Steps, call *rpcCall, read func(proto.Message) T) *Result[T] {
	added := &step{call: call}
	s.steps = append(s.steps, added)
	return &Result[T]{added, read}
}

func (s *Steps) messages(batch *rpcCall) (messages []*pb.Step) {
	if s == nil {
		return nil
	}
	for _, step := range s.steps {
		step.succeeded = false
		if step.call.err != nil {
			batch.err = step.call.err
		}
		message, request := &pb.Step{}, step.call.request.ProtoReflect()
		actions := message.ProtoReflect().Descriptor().Fields()
		for index := range actions.Len() {
			if action := actions.Get(index); action.Message() == request.Descriptor() {
				message.ProtoReflect().Set(action, protoreflect.ValueOfMessage(request))
			}
		}
		messages = append(messages, message)
	}
	return messages
}

// runBatch returns the reply together with the error when a step failed.
func (s *Session) runBatch(ctx context.Context, steps *Steps, call *rpcCall) (*pb.BatchResponse, error) {
	reply, err := run(ctx, s.caller, call, readReply[*pb.BatchResponse])
	if err != nil {
		return nil, err
	}
	for index, result := range reply.Results {
		step := steps.steps[index]
		step.succeeded = true
		proto.Reset(step.call.reply)
		proto.Merge(step.call.reply, stepReply(result))
		err = errors.Join(err, step.call.save())
	}
	if failure := reply.Failure; failure != nil {
		failed := newError(failure.Reason, codes.Unknown, fmt.Sprintf("step %d: %s", failure.Step, failure.Message), failure.Input)
		failed.Step = int(failure.Step)
		if err == nil {
			return reply, failed
		}
		err = errors.Join(failed, err)
	}
	return reply, err
}

func stepReply(result *pb.StepResult) (reply proto.Message) {
	for _, value := range result.ProtoReflect().Range {
		reply = value.Message().Interface()
	}
	return reply
}
