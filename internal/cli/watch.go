package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/client"
)

// statusInterval paces the look at a ring's status, which has no notification.
const statusInterval = 100 * time.Millisecond

type watcher struct {
	*remote
	// hook is the command of --exec, if any.
	hook string
}

func watchCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print a line for each version of a ring",
		Long: `Print a line for each version of a ring, until SIGINT or SIGTERM.

It outlasts restarts of the coordinators, and tells on standard error when
updates stop and resume. --timeout bounds only the wait for the first version.

The command of --exec runs in a shell at the start and after each version, one
run at a time, and again if it fails. It finds RINGWARD_SERVER, RINGWARD_RING
and RINGWARD_RING_VERSION in its environment. A change of a node's state is a
version too, so the command can take a proxy off a node that is down.`,
		Example: `  coordinator watch --ring cache --exec 'coordinator ring export --to twemproxy --only-up --file nutcracker.yml && systemctl restart nutcracker'`,
		Args:    arguments(),
	}
	w := watcher{remote: newRemote(p, cmd, readTimeout)}
	cmd.Flags().Var(parsed(&w.hook, "command", someText), "exec", "a shell command to run at the start and after each version")
	cmd.RunE = func(*cobra.Command, []string) error {
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		cmd.SetContext(ctx)
		err := w.connected(func(starting context.Context, c *client.Client) error {
			r, err := c.Watch(starting, w.ring)
			if err != nil {
				return err
			}
			return w.follow(ctx, r)
		})
		return unlessStopped(err)
	}
	return cmd
}

func (w watcher) follow(ctx context.Context, r *client.Ring) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() { w.reportOutages(ctx, r) })
	if w.hook != "" {
		background.Go(func() { w.runHook(ctx, r) })
	}

	first := r.Snapshot()
	if err := w.printEvent(firstEvent(w.ring, first)); err != nil {
		return err
	}
	for change := range r.ChangesSince(ctx, first) {
		if err := w.printEvent(changeEvent(w.ring, change)); err != nil {
			return err
		}
	}
	return nil
}

func (w watcher) printEvent(e event) error {
	if w.format == formatJSON {
		return encodeJSON(w.Stdout, e, "")
	}
	_, err := fmt.Fprintln(w.Stdout, e)
	return err
}

// reportOutages speaks once for each kind of trouble, and once when it is over.
func (w watcher) reportOutages(ctx context.Context, r *client.Ring) {
	ticker := time.NewTicker(statusInterval)
	defer ticker.Stop()
	for reported := ""; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		status := r.Status()
		trouble := troubleOf(status)
		switch {
		case trouble == reported:
		case trouble == "":
			fmt.Fprintf(w.Stderr, "ring %q is current again\n", w.ring)
		case status.Err == nil:
			w.warn(fmt.Sprintf("ring %q %s", w.ring, trouble))
		default:
			w.warn(fmt.Sprintf("ring %q %s: %s", w.ring, trouble, oneLine(status.Err)))
		}
		reported = trouble
	}
}

func troubleOf(status client.Status) string {
	switch {
	case errors.Is(status.Err, client.ErrRingNotFound):
		return "is gone, and is followed again if it returns"
	case errors.Is(status.Err, client.ErrWrongStore), errors.Is(status.Err, client.ErrUnsupported):
		return "cannot be followed"
	case errors.Is(status.Err, client.ErrUnauthenticated), errors.Is(status.Err, client.ErrForbidden):
		return "is denied to this credential, retrying"
	case status.Coordinator == "":
		return "is cut off from updates, retrying"
	case status.Stale:
		return "may be stale"
	}
	return ""
}
