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

// Fork makes isolated copies of the session, as [Session.ForkSession] does, and returns them ready to act.
func (s *Session) Fork(ctx context.Context, count uint32, options ...ForkSessionOptions) ([]*Session, error) {
	reply, err := s.ForkSession(ctx, count, options...)
	if err != nil {
		return nil, err
	}
	forks := make([]*Session, len(reply.Sessions))
	for index, described := range reply.Sessions {
		forks[index] = &Session{s.caller}
		forks[index].caller.sessionID = described.Id
	}
	return forks, nil
}

// Close ends the session and discards its data. It does nothing if the session is gone already. It works after
// ctx has ended too, so that a deferred Close frees the session of a cancelled job.
func (s *Session) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(closeTimeout, s.caller.config.ReconnectTimeout))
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
