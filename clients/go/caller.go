package browserd

import (
	"context"
	"crypto/rand"
	"io"
	"iter"

	"browserd/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// caller sends the calls of a client, or of one of its sessions.
type caller struct {
	config      Config
	connections *connections
	sessionID   string
}

func run[T any](ctx context.Context, c caller, call *rpcCall, read func(proto.Message) T) (result T, err error) {
	if err := c.send(ctx, call); err != nil {
		return result, err
	}
	return read(call.reply), call.save()
}

func stream[T proto.Message](ctx context.Context, c caller, call *rpcCall) iter.Seq2[T, error] {
	if _, isScreen := call.reply.(*pb.WatchScreenResponse); isScreen {
		return newest(ctx, func(ctx context.Context) iter.Seq2[T, error] { return everyReply[T](ctx, c, call) })
	}
	return everyReply[T](ctx, c, call)
}

func everyReply[T proto.Message](ctx context.Context, c caller, template *rpcCall) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		connection, release, err := c.connections.borrow()
		if err != nil {
			yield(none, err)
			return
		}
		defer release()
		ctx, cancel := context.WithCancel(c.authorized(ctx))
		defer cancel()
		call := *template
		call.request = proto.Clone(call.request)
		var replies grpc.ClientStream
		var reply proto.Message
		ended := false
		receive := func() error {
			reply = call.reply.ProtoReflect().New().Interface()
			err := replies.RecvMsg(reply)
			if ended = err == io.EOF; ended {
				return nil
			}
			return err
		}
		// Only the opening is retried: after the first reply, a retry would repeat what the caller has seen.
		err = c.attempt(ctx, &call, func() (err error) {
			if replies, err = connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, call.path); err != nil {
				return err
			}
			if err := replies.SendMsg(call.request); err != nil && err != io.EOF {
				return err
			}
			return receive()
		})
		for err == nil && !ended {
			c.reportNotices(reply)
			if !yield(reply.(T), nil) {
				return
			}
			if failure := receive(); failure != nil {
				err = fromStatus(ctx, failure, c.config.Address)
			}
		}
		if err != nil {
			yield(none, err)
		}
	}
}

func (c caller) send(ctx context.Context, call *rpcCall) error {
	connection, release, err := c.connections.borrow()
	if err != nil {
		return err
	}
	defer release()
	ctx = c.authorized(ctx)
	insistOnPng(call.request)
	err = c.attempt(ctx, call, func() error { return connection.Invoke(ctx, call.path, call.request, call.reply) })
	if err == nil {
		c.reportNotices(call.reply)
	}
	return err
}

// attempt addresses the request, and calls once until that succeeds or must not be tried again.
func (c caller) attempt(ctx context.Context, call *rpcCall, once func() error) error {
	if call.err != nil {
		return call.err
	}
	if c.sessionID != "" {
		request := call.request.ProtoReflect()
		request.Set(request.Descriptor().Fields().ByName("session_id"), protoreflect.ValueOfString(c.sessionID))
	}
	if options := call.options(); options != nil && options.RequestId == "" {
		options.RequestId = rand.Text()
	}
	return retry(ctx, c.config, call, once)
}

func (c caller) authorized(ctx context.Context) context.Context {
	if c.config.Token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.config.Token)
}

func (c caller) reportNotices(reply proto.Message) {
	if noticing, ok := reply.(interface{ GetNotice() string }); ok && noticing.GetNotice() != "" {
		c.config.OnNotice(c.sessionID, noticing.GetNotice())
	}
	if batch, ok := reply.(*pb.BatchResponse); ok {
		for _, result := range batch.Results {
			c.reportNotices(stepReply(result))
		}
	}
}
