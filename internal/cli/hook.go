package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
)

const (
	firstHookPause = 500 * time.Millisecond
	maxHookPause   = 30 * time.Second
	// hookGrace is how long a command has to end once watch is stopped.
	hookGrace = 5 * time.Second
)

// runHook runs the command of --exec until ctx ends. Runs follow one another, each
// for the latest version, so versions that come during one share the next.
func (w watcher) runHook(ctx context.Context, r *client.Ring) {
	pauses := pause.Growing(firstHookPause, backoff.DefaultMultiplier, maxHookPause)
	for ctx.Err() == nil {
		view := r.Snapshot()
		err := w.execute(ctx, view.Version())
		if err == nil || ctx.Err() != nil {
			pauses.Reset()
			awaitChange(ctx, r, view)
			continue
		}
		wait := pauses.NextBackOff()
		w.warn(fmt.Sprintf("the command failed for version %d (%v); trying again within %v", view.Version(), err, wait.Round(100*time.Millisecond)))
		// A new version may be the cure, so it ends the pause.
		pausing, cancel := context.WithTimeout(ctx, wait)
		awaitChange(pausing, r, view)
		cancel()
	}
}

func awaitChange(ctx context.Context, r *client.Ring, since *client.View) {
	for range r.ChangesSince(ctx, since) {
		return
	}
}

func (w watcher) execute(ctx context.Context, version uint64) error {
	command := shellCommand(ctx, w.hook)
	// The first two are also settings of this program, on purpose: a nested command
	// then reads the same ring. The third must never become one.
	command.Env = append(command.Environ(),
		"RINGWARD_SERVER="+w.servers, "RINGWARD_RING="+w.ring, fmt.Sprint("RINGWARD_RING_VERSION=", version))
	// Standard output is for events alone.
	command.Stdout, command.Stderr = w.Stderr, w.Stderr
	command.WaitDelay = hookGrace
	return command.Run()
}
