// Package require holds the assertions that this module's tests share.
package require

import (
	"testing"
	"time"
)

// NoError ends the test if err is not nil.
func NoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually ends the test unless condition comes to hold. It asks less often as
// time passes, because some conditions call an API server or run a program.
func Eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); {
		waited := time.Since(start)
		if waited > 90*time.Second {
			t.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(min(5*time.Millisecond+waited/20, 200*time.Millisecond))
	}
}
