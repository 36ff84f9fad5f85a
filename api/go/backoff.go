package wakegraph

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// backoff spaces out the attempts of one loop. Its zero value has seen no failure.
type backoff struct {
	delay time.Duration
}

func (b *backoff) reset() { b.delay = 0 }

// next gives the pause after err. It is jittered, so that the operators that
// lost the service together do not return together.
func (b *backoff) next(err error) time.Duration {
	b.delay = min(max(2*b.delay, 50*time.Millisecond), 5*time.Second)
	pause := wait.Jitter(b.delay, 1)
	if r := (*refusal)(nil); errors.As(err, &r) {
		pause += r.retryAfter
	}
	return pause
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
