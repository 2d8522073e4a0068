package browserd

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 800 * time.Millisecond
	// A page that crashes whenever it is read must not be read for ever.
	repeatsAfterCrash = 2
)

// retry calls once again after the failures for which that is safe.
func retry(ctx context.Context, config Config, call *rpcCall, once func() error) error {
	poolDeadline, crashes := time.Now().Add(config.PoolTimeout), 0
	// The wait for the daemon is counted from the first failure, since the call may have run for long before it.
	var awaySince time.Time
	for {
		failure := once()
		if failure == nil {
			return nil
		}
		err := fromStatus(ctx, failure, config.Address)
		safe := err.Input == "not_sent"
		if errors.Is(err, ErrUnreachable) && !safe {
			call.inDoubt, safe = true, call.repeatable
		}
		if call.inDoubt && err.Input == "not_sent" {
			err.Input = "unknown"
		}
		away := errors.Is(err, ErrUnavailable)
		if !away {
			awaySince = time.Time{}
		} else if awaySince.IsZero() {
			awaySince = time.Now()
		}

		var pause time.Duration
		switch waited := time.Since(awaySince); {
		case safe && away && !err.permanent && waited < config.ReconnectTimeout:
			pause = min(firstPause+waited, longestPause, config.ReconnectTimeout-waited)
		case errors.Is(err, ErrBrowserCrashed) && call.onlyReads() && crashes < repeatsAfterCrash:
			pause, crashes = firstPause, crashes+1
			// Under the old id, the daemon would answer with the same failure.
			if options := call.options(); options != nil {
				options.RequestId = cryptorand.Text()
			}
		case safe && errors.Is(err, ErrPoolExhausted) && err.RetryAfter > 0 && time.Now().Before(poolDeadline):
			// Spread out, so that waiting jobs do not all return at once.
			pause = min(err.RetryAfter+rand.N(err.RetryAfter)/2, time.Until(poolDeadline))
		default:
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			err.cause = ctx.Err()
			return err
		}
	}
}
