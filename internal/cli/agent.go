package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/member"
)

// exitTimeout is well within the time that supervisors allow before they kill.
const exitTimeout = 5 * time.Second

const (
	onExitStop  = "stop"
	onExitLeave = "leave"
)

type agent struct {
	dialFlags
	ring      string
	node      client.Node
	lease     time.Duration
	ephemeral bool
	onExit    string
	check     healthCheck
	log       logFlags
}

func agentCommand(p Process) *cobra.Command {
	a := agent{ring: ring.DefaultName, lease: ring.DefaultLease}
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Keep another program in a ring while it is healthy",
		Long: `Keep another program in a ring while it is healthy, until SIGINT or SIGTERM.

The node joins when the program first passes its check, and is down while the
program fails it. If an operator removes the node, the agent idles: were it to
exit, a supervisor would start it again and so undo the removal.`,
		Example: `  coordinator agent --id cache-7 --address 10.0.0.7:11211
  coordinator agent --id web-5d9c --address 10.0.0.8:8080 --check http --check-path /readyz --ephemeral`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.validate(); err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return addAccessAdvice(a.run(ctx, cmd, p))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(parsed(&a.ring, "name", ringName), "ring", "the ring's name")
	flags.Var(parsed(&a.node.ID, "string", anyText), "id", "the node's id, which places it")
	flags.Var(parsed(&a.node.Address, "string", anyText), "address", "where callers reach the program")
	flags.Var(parsed(&a.node.Weight, "number", positiveDecimal), "weight", "the node's relative capacity (default what the ring has, or 1)")
	flags.Var(parsed(&a.node.Zone, "string", anyText), "zone", "the node's zone")
	flags.Var(parsed(&a.node.Rack, "string", anyText), "rack", "the node's rack")
	flags.Var(parsed(&a.lease, "duration", positiveDuration), "lease", "how long the agent may go unheard before the node is down, 2s to 1h")
	addOptionalChoice(cmd, &a.onExit, "on-exit", "", "keep the node's place for a restart, or give it up (default stop, unless ephemeral)", onExitStop, onExitLeave)
	flags.BoolVar(&a.ephemeral, "ephemeral", false, "the id will never return: remove the node as soon as the agent is gone")
	a.check.register(cmd)
	a.log.register(cmd)
	flags.VisitAll(allowVariable)
	a.addDialFlags(cmd)
	return cmd
}

func (a *agent) validate() error {
	switch {
	case a.node.ID == "":
		return usagef("the node has no id; give --id or RINGWARD_ID")
	case a.node.Address == "":
		return usagef("the node has no address; give --address or RINGWARD_ADDRESS")
	case a.ephemeral && a.onExit == onExitStop:
		return usagef("an ephemeral node cannot keep its place; drop --ephemeral or --on-exit stop")
	}
	return a.check.complete(a.node.Address)
}

func (a *agent) run(ctx context.Context, cmd *cobra.Command, p Process) (err error) {
	log, err := a.log.logger(p)
	if err != nil {
		return err
	}
	c, err := a.dial(cmd, p.Getenv, client.WithLogger(log))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	if host, _, err := net.SplitHostPort(a.node.Address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		log.Warn("callers on other machines cannot reach this address; give --address the one that they dial", "address", a.node.Address)
	}
	// Joining may take long, and a check from before it would be out of date.
	options := []member.Option{member.NotReady(), member.WithLease(a.lease), member.WithLogger(log)}
	if a.ephemeral {
		options = append(options, member.Ephemeral())
	}
	m, err := member.Join(ctx, c, a.ring, a.node, options...)
	if err != nil {
		return unlessStopped(err)
	}
	a.followHealth(ctx, m, log)
	if m.Err() != nil {
		log.Warn("idle until restarted")
		<-ctx.Done()
		return nil
	}

	ctx = context.WithoutCancel(ctx)
	bounded, cancel := context.WithTimeout(ctx, exitTimeout)
	defer cancel()
	if a.onExit != onExitLeave && !a.ephemeral {
		return m.Stop(bounded)
	}
	// Were the lease to lapse before the shards have moved, they would be out of reach.
	if response, err := c.API().GetRing(bounded, &pb.GetRingRequest{Ring: a.ring}); err == nil && response.GetRing().GetSettings().GetHandoff() {
		log.Info("staying until the node's shards have moved; a second signal ends that")
		return m.Leave(ctx)
	}
	return m.Leave(bounded)
}

// followHealth returns when ctx or the member ends.
func (a *agent) followHealth(ctx context.Context, m *member.Member, log *slog.Logger) {
	ticker := time.NewTicker(a.check.interval)
	defer ticker.Stop()
	for health := (health{thresholds: a.check.thresholds}); ; {
		failure := a.check.run(ctx)
		if ctx.Err() == nil && health.observe(failure == nil) {
			if failure == nil {
				log.Info("the program is healthy", "check", a.check.address)
			} else {
				log.Warn("the program is not healthy", "check", a.check.address, "error", oneLine(failure))
			}
			// Checks must go on during an outage. The member keeps trying, and logs why.
			telling, cancel := context.WithTimeout(ctx, a.check.interval)
			_ = m.SetReady(telling, failure == nil)
			cancel()
		}
		select {
		case <-ticker.C:
		case <-m.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}
