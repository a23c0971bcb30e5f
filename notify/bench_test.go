package notify

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/telegramtest"
)

// start runs a listener, and gives the function that ends it and waits.
func start(b *testing.B, dir string, c Config) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan error)
	go func() { done <- New(c).Listen(ctx, dir, newRecorder()) }()
	return func() {
		cancel()
		require.NoError(b, <-done)
	}
}

// BenchmarkPress is the time from a press to its toast.
func BenchmarkPress(b *testing.B) {
	for _, name := range []string{"poller", "other"} {
		b.Run(name, func(b *testing.B) {
			s, dir := telegramtest.New(b), b.TempDir()
			defer start(b, dir, config(s, "poller"))()
			waitPolls(s, 1)
			defer start(b, dir, config(s, "other"))()
			for b.Loop() {
				s.WaitToast(s.PressData(owner, telegramtest.Message{ID: 1, Chat: owner}, config(s, name).ID+":yes"))
			}
		})
	}
}

// BenchmarkTakeover is the time from the end of one poller to the first poll of the next.
func BenchmarkTakeover(b *testing.B) {
	s, dir := telegramtest.New(b), b.TempDir()
	c := config(s, "shop")
	stop := start(b, dir, c)
	waitPolls(s, 1)
	for polls := 2; b.Loop(); polls++ {
		b.StopTimer()
		next := start(b, dir, c)
		sleep(b.Context(), tick/5) // let its first try for the lock fail
		b.StartTimer()
		stop()
		waitPolls(s, polls)
		stop = next
	}
	stop()
}
