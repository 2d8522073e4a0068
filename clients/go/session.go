package browserd

import (
	"context"
	"errors"
	"time"

	"browserd/pb"
)

const closeTimeout = 30 * time.Second

// Session is an isolated browser profile, with a method for each action. Goroutines may share it; its actions
// run one at a time.
type Session struct {
	caller caller
}

// ID names the session to [Client.Attach], in any process.
func (s *Session) ID() string {
	return s.caller.sessionID
}

// Close ends the session and discards its data. It does nothing if the session is gone already. It works after
// ctx has ended too, so that a deferred Close frees the session of a cancelled job.
func (s *Session) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	err := s.caller.send(ctx, &rpcCall{
		path:       "/browserd.v1.SessionService/CloseSession",
		repeatable: true,
		request:    &pb.CloseSessionRequest{},
		reply:      &pb.CloseSessionResponse{},
	})
	if errors.Is(err, ErrSessionNotFound) {
		return nil
	}
	return err
}
