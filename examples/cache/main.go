// Command cache shows the hit rate of real memcached servers through a scale-up and a
// crash, under Ringward's default scheme and under modulo, and then what relieves a node
// of a hot key. The code to copy is in caller.go, hotnode.go and hotstory.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/examples/internal/cluster"
)

// patience is far more than a run takes, even with a coordinator to compile.
const patience = 5 * time.Minute

func main() { cluster.Main(run) }

func run(ctx context.Context, out io.Writer) (err error) {
	if _, err := exec.LookPath("memcached"); err != nil {
		return errNoMemcached
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	fmt.Fprintln(out, "Building and starting a coordinator...")
	servers, ctx, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, servers.Close()) }()
	coordinator, err := client.New(servers.Coordinator)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, coordinator.Close()) }()

	workloads := make([]*workload, len(schemes))
	for i, scheme := range schemes {
		if workloads[i], err = newWorkload(ctx, coordinator, scheme); err != nil {
			return err
		}
	}
	if err := tell(out, stage{newPool(servers), coordinator, workloads}.story(ctx), workloads); err != nil {
		return err
	}
	return tellHotKeys(ctx, out, coordinator)
}

// tell prints each row as soon as it is known.
func tell(out io.Writer, steps []step, workloads []*workload) error {
	const titleWidth, rateWidth = 34, 10
	fmt.Fprintf(out, "\nHit rate in one read of each of %d keys; a miss fills the cache.\n\n%-*s", keyCount, titleWidth, "AFTER")
	for _, w := range workloads {
		fmt.Fprintf(out, "%*s", rateWidth, w.scheme)
	}
	fmt.Fprintln(out)
	for _, s := range steps {
		if err := s.act(); err != nil {
			return err
		}
		row := fmt.Appendf(nil, "%-*s", titleWidth, s.title)
		for _, w := range workloads {
			rate, err := w.hitRate()
			if err != nil {
				return err
			}
			row = fmt.Appendf(row, "%*.1f%%", rateWidth-1, 100*rate)
		}
		fmt.Fprintf(out, "%s\n", row)
	}
	return nil
}
