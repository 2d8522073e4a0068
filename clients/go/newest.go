package browserd

import (
	"context"
	"iter"
)

// newest reads a stream as fast as it comes and keeps only its newest item, so that a slow loop sees no old frames.
func newest[T any](ctx context.Context, open func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		latest := make(chan T, 1)
		var failure error
		go func() {
			defer close(latest)
			for item, err := range open(ctx) {
				if failure = err; err != nil {
					return
				}
				select {
				case <-latest:
				default:
				}
				latest <- item
			}
		}()
		for item := range latest {
			if !yield(item, nil) {
				return
			}
		}
		if failure != nil {
			var none T
			yield(none, failure)
		}
	}
}
