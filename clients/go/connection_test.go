package browserd_test

import (
	"net"
	"testing"
	"time"

	"browserd"
	"browserd/pb"
	"google.golang.org/grpc/codes"
)

func TestAnAddressMayBeAURL(t *testing.T) {
	defer failOnPanic(t)
	must(connect(t, browserd.Config{Address: "http://" + address + "/"}).ListSessions(t.Context()))
	_, err := browserd.NewClient(browserd.Config{Address: "ftp://" + address})
	failure(t, err, browserd.ErrInvalidArgument)
}

func TestAWrongTokenIsRefused(t *testing.T) {
	defer failOnPanic(t)
	_, err := connect(t, browserd.Config{Token: "wrong"}).ListSessions(t.Context())
	failure(t, err, browserd.ErrUnauthenticated)
}

func TestAnUnreachableDaemonGivesOneLineThatSaysHowToStartIt(t *testing.T) {
	defer failOnPanic(t)
	// The near end of a connection holds a port on which nobody can listen.
	held := must(net.Dial("tcp", address))
	defer held.Close()
	unanswered := held.LocalAddr().String()
	_, err := connect(t, browserd.Config{Address: unanswered, ReconnectTimeout: -1}).CreateSession(t.Context())
	equal(t, failure(t, err, browserd.ErrUnreachable).Error(), "no daemon answers at "+unanswered+"; start one with `browserd serve`")
	equal(t, failure(t, err, browserd.ErrUnreachable).Input, "not_sent")
}

func TestALostReplyDoesNotClickTwice(t *testing.T) {
	defer failOnPanic(t)
	page, lossy := openForm(t), connect(t, browserd.Config{Address: lossyProxy(t)})
	must(lossy.Attach(page.ID()).Click(t.Context(), "#count", browserd.ClickOptions{CorrelationId: lost}))
	equal(t, must(page.GetText(t.Context(), "#clicks")), "1")
}

func TestALostReplyDoesNotMakeTwoSessions(t *testing.T) {
	defer failOnPanic(t)
	ctx, lossy := t.Context(), connect(t, browserd.Config{Address: lossyProxy(t)})
	page := must(lossy.CreateSession(ctx, browserd.CreateSessionOptions{UserAgent: lost}))
	equal(t, len(must(lossy.ListSessions(ctx)).Sessions), 1)
	equal(t, page.Close(ctx), nil)
	equal(t, len(must(lossy.ListSessions(ctx)).Sessions), 0)
	equal(t, page.Close(ctx), nil)
}

func TestAChosenIDIsNotAskedForTwice(t *testing.T) {
	defer failOnPanic(t)
	ctx, client := t.Context(), connect(t, browserd.Config{})
	defer client.Attach("chosen").Close(ctx)
	options := browserd.CreateSessionOptions{SessionId: "chosen", UserAgent: lost}
	_, err := connect(t, browserd.Config{Address: lossyProxy(t)}).CreateSession(ctx, options)
	failure(t, err, browserd.ErrUnreachable)
	_, err = client.CreateSession(ctx, options)
	failure(t, err, browserd.ErrSessionExists)
}

func TestRefusalsThatSentNothingAreRetried(t *testing.T) {
	defer failOnPanic(t)
	full, stopping := refusal(codes.ResourceExhausted, "POOL_EXHAUSTED"), refusal(codes.Unavailable, "SHUTTING_DOWN")
	daemon := scriptedDaemon(t, full, full, full, full, full, full, stopping, &pb.CreateSessionResponse{})
	must(connect(t, browserd.Config{Address: daemon}).CreateSession(t.Context()))
}

func TestTheWaitForThePoolEnds(t *testing.T) {
	defer failOnPanic(t)
	daemon := scriptedDaemon(t, refusal(codes.ResourceExhausted, "POOL_EXHAUSTED"))
	_, err := connect(t, browserd.Config{Address: daemon, PoolTimeout: -1}).CreateSession(t.Context())
	equal(t, failure(t, err, browserd.ErrPoolExhausted).RetryAfter, time.Millisecond)
}

func TestAnUnknownReasonMatchesItsKind(t *testing.T) {
	defer failOnPanic(t)
	daemon := scriptedDaemon(t, refusal(codes.NotFound, "FRAME_NOT_FOUND"))
	_, err := connect(t, browserd.Config{Address: daemon}).Attach("a").Click(t.Context(), "h1")
	equal(t, failure(t, err, browserd.ErrNotFound).Reason, "FRAME_NOT_FOUND")
}

func TestANoticeBesideAPlainValueIsReported(t *testing.T) {
	defer failOnPanic(t)
	reply := &pb.GetTextResponse{Notice: "restored"}
	batch := &pb.BatchResponse{Results: []*pb.StepResult{{Reply: &pb.StepResult_GetText{GetText: reply}}}}
	var notices []string
	client := connect(t, browserd.Config{
		Address:  scriptedDaemon(t, reply, batch),
		OnNotice: func(sessionID, notice string) { notices = append(notices, sessionID+" "+notice) },
	})
	var steps browserd.Steps
	steps.GetText("h1")
	must(client.Attach("a").GetText(t.Context(), "h1"))
	must(client.Attach("b").Batch(t.Context(), &steps))
	equal(t, notices, []string{"a restored", "b restored"})
}
