package browserd_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"browserd"
)

func TestEventsAreRangedOverUntilTheSessionCloses(t *testing.T) {
	defer failOnPanic(t)
	page := openForm(t)
	var types []string
	for event, err := range page.WatchEvents(t.Context(), browserd.WatchEventsOptions{AfterSequence: 1}) {
		types = append(types, must(event, err).Type)
		equal(t, page.Close(t.Context()), nil)
	}
	equal(t, types, []string{"navigation", "action_finished"})
	var last error
	for _, last = range page.WatchScreen(t.Context()) {
	}
	failure(t, last, browserd.ErrSessionNotFound)
}

func TestMoreStreamsThanOneConnectionTakesHoldUpNoCall(t *testing.T) {
	defer failOnPanic(t)
	page := openForm(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for range 250 {
		next, stop := iter.Pull2(page.WatchEvents(ctx))
		defer stop()
		_, err, _ := next()
		equal(t, err, nil)
	}
	equal(t, must(page.GetText(ctx, "h1")), "Sign up")
}

func TestASlowLoopSkipsToTheNewestFrame(t *testing.T) {
	defer failOnPanic(t)
	page := openForm(t)
	must(page.ExecuteJs(t.Context(), "let n = 0; setInterval(() => document.querySelector('h1').textContent = n++, 10); 0"))
	slow, stop := iter.Pull2(page.WatchScreen(t.Context(), browserd.WatchScreenOptions{MaxWidth: 160}))
	defer stop()
	first, err, _ := slow()
	equal(t, must(first, err).Width, uint32(160))
	var times []int64
	for frame, err := range page.WatchScreen(t.Context(), browserd.WatchScreenOptions{MaxWidth: 160}) {
		if times = append(times, must(frame, err).Time.AsTime().UnixNano()); len(times) == 20 {
			break
		}
	}
	second, err, _ := slow()
	equal(t, must(second, err).Time.AsTime().UnixNano() > times[5], true)
}
