package browserd_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"browserd"
	"google.golang.org/grpc/codes"
)

// serve starts a daemon, and returns its address and a function that stops it.
func serve(t *testing.T, data, port string) (string, func()) {
	daemon := exec.Command(os.Getenv("BROWSERD_BIN"), "serve", "--port", port, "--data-dir", data, offline)
	output := must(daemon.StdoutPipe())
	equal(t, daemon.Start(), nil)
	stop := sync.OnceFunc(func() {
		daemon.Process.Signal(os.Interrupt)
		daemon.Wait()
	})
	t.Cleanup(stop)
	words := strings.Fields(must(bufio.NewReader(output).ReadString('\n')))
	return words[len(words)-1], stop
}

func inBackground[T any](call func() (T, error)) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := call()
		done <- err
	}()
	return done
}

// cutOff kills Chrome while the call runs, on a page that has a dialog element until it is lost. The call must have
// the correlation id "cut".
func cutOff(t *testing.T, call func(*browserd.Session) (any, error)) error {
	ctx := t.Context()
	page := must(connect(t, browserd.Config{}).CreateSession(ctx, browserd.CreateSessionOptions{DedicatedBrowser: true}))
	defer page.Close(ctx)
	must(page.Navigate(ctx, formURL))
	must(page.ExecuteJs(ctx, "document.body.append(document.createElement('dialog'))"))
	chrome := int(must(page.GetSession(ctx)).Session.BrowserPid)
	equal(t, chrome > 0, true)
	done := inBackground(func() (any, error) { return call(page) })
	for event, err := range page.WatchEvents(ctx) {
		if must(event, err).CorrelationId == "cut" {
			break
		}
	}
	equal(t, must(os.FindProcess(chrome)).Kill(), nil)
	return <-done
}

func TestCallsWaitForADaemonThatIsAwayForThreeSeconds(t *testing.T) {
	defer failOnPanic(t)
	ctx, data := t.Context(), t.TempDir()
	address, stop := serve(t, data, "0")
	client := connect(t, browserd.Config{Address: address})
	page := must(client.CreateSession(ctx))
	must(page.Navigate(ctx, formURL))
	stop()

	click := inBackground(func() (any, error) { return page.Click(ctx, "#count") })
	_, err := connect(t, browserd.Config{Address: address, ReconnectTimeout: 3 * time.Second}).ListSessions(ctx)
	failure(t, err, browserd.ErrUnreachable)
	serve(t, data, address[strings.LastIndex(address, ":")+1:])
	equal(t, <-click, nil)
	equal(t, must(page.GetText(ctx, "#clicks")), "1")
}

func TestAReadThatACrashCutOffIsRepeated(t *testing.T) {
	defer failOnPanic(t)
	equal(t, cutOff(t, func(page *browserd.Session) (any, error) {
		options := browserd.WaitForOptions{State: browserd.ElementStateDetached, CorrelationId: "cut", TimeoutMs: 30_000}
		return page.WaitFor(t.Context(), "dialog", options)
	}), nil)
}

func TestWhatMayActIsNotRepeatedAfterACrash(t *testing.T) {
	defer failOnPanic(t)
	failure(t, cutOff(t, func(page *browserd.Session) (any, error) {
		return page.Click(t.Context(), "dialog", browserd.ClickOptions{CorrelationId: "cut", TimeoutMs: 30_000})
	}), browserd.ErrBrowserCrashed)
	page := connect(t, browserd.Config{Address: scriptedDaemon(t, refusal(codes.Aborted, "BROWSER_CRASHED"))}).Attach("a")
	_, err := page.WaitFor(t.Context(), "", browserd.WaitForOptions{Script: "act()"})
	failure(t, err, browserd.ErrBrowserCrashed)
}

func TestAReadThatAlwaysCrashesIsGivenUp(t *testing.T) {
	defer failOnPanic(t)
	crash := refusal(codes.Aborted, "BROWSER_CRASHED")
	_, err := connect(t, browserd.Config{Address: scriptedDaemon(t, crash, crash, crash)}).Attach("a").GetText(t.Context(), "h1")
	failure(t, err, browserd.ErrBrowserCrashed)
}
