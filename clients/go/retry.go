package browserd

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstPause = 100 * time.Millisecond
	lastPause  = 800 * time.Millisecond
)

// retry calls once again after the failures for which that is safe.
func retry(ctx context.Context, config Config, call *rpcCall, once func() error) error {
	backoff, poolDeadline := firstPause, time.Now().Add(config.PoolTimeout)
	for {
		failure := once()
		if failure == nil {
			return nil
		}
		err := fromStatus(ctx, failure, config.Address)
		safe := err.Input == "not_sent"
		if errors.Is(err, ErrUnreachable) {
			call.inDoubt, safe = true, call.repeatable
		}
		if call.inDoubt && err.Input == "not_sent" {
			err.Input = "unknown"
		}

		var pause time.Duration
		switch {
		case safe && errors.Is(err, ErrUnavailable) && backoff <= lastPause:
			pause, backoff = backoff, 2*backoff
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
