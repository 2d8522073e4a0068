package browserd_test

// Stand-ins for what a healthy daemon on a healthy network never does.

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

const lost = "lose-this-reply"

// lossyProxy cuts the connection in place of the first reply that contains lost, and insists that one came.
func lossyProxy(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	var dropped atomic.Bool
	t.Cleanup(func() {
		listener.Close()
		equal(t, dropped.Load(), true)
	})
	relay := func(client net.Conn) {
		defer client.Close()
		daemon := must(net.Dial("tcp", address))
		go func() {
			io.Copy(daemon, client)
			daemon.Close()
		}()
		for buffer := make([]byte, 65536); ; {
			size, err := daemon.Read(buffer)
			if err != nil || bytes.Contains(buffer[:size], []byte(lost)) && !dropped.Swap(true) {
				return
			}
			client.Write(buffer[:size])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

// scriptedDaemon gives these replies and errors in order, whatever is asked, and insists that all were asked for.
func scriptedDaemon(t *testing.T, answers ...any) string {
	var asked atomic.Int32
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		answer := answers[min(int(asked.Add(1)), len(answers))-1]
		if err, refuses := answer.(error); refuses {
			return err
		}
		return stream.SendMsg(answer)
	}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(listener)
	t.Cleanup(func() {
		server.Stop()
		equal(t, int(asked.Load()), len(answers))
	})
	return listener.Addr().String()
}

func refusal(code codes.Code, reason string) error {
	return must(status.New(code, "refused").WithDetails(
		&errdetails.ErrorInfo{Reason: reason, Domain: "browserd", Metadata: map[string]string{"input": "not_sent"}},
		&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Millisecond)},
	)).Err()
}
