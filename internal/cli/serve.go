package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/web"
)

type serveFlags struct {
	listen    listenFlags
	advertise string
	pprof     string
	store     storeFlags
	log       logFlags
	capacity  capacityFlags
}

func serveCommand(p Process) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a coordinator",
		Long: `Run a coordinator until SIGINT or SIGTERM.

It keeps its rings in an embedded etcd, or with --etcd in a cluster that any
number of coordinators can share.`,
		Example: `  coordinator serve --demo
  coordinator serve --data-dir /var/lib/ringward
  coordinator serve --etcd https://etcd-1:2379,https://etcd-2:2379 --etcd-cacert ca.pem`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.store.choose(cmd.Flags()); err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return unlessStopped(f.serve(ctx, p))
		},
	}
	cmd.Flags().SortFlags = false
	f.listen.register(cmd)
	cmd.Flags().Var(parsed(&f.advertise, "host:port", dialableAddress), "advertise",
		"where other coordinators reach this one (default --listen, with the host's name for an unspecified host)")
	f.store.register(cmd)
	f.capacity.register(cmd)
	f.log.register(cmd)
	cmd.Flags().Var(parsed(&f.pprof, "host:port", someText), "pprof", "serve Go's profiles on this loopback address")
	cmd.Flags().VisitAll(allowVariable)
	return cmd
}

func (f *serveFlags) serve(ctx context.Context, p Process) (err error) {
	log, err := f.log.logger(p)
	if err != nil {
		return err
	}
	authority, err := f.listen.security.open()
	if err != nil {
		return err
	}
	listeners, err := f.listen.open()
	if err != nil {
		return err
	}
	defer listeners.close()
	stopPprof, err := startPprof(f.pprof, log)
	if err != nil {
		return err
	}
	defer stopPprof()
	traces, flushTraces, err := startTraces(ctx, p.Getenv, log)
	if err != nil {
		return err
	}
	defer flushTraces()

	config, discard, err := f.store.config(p.Getenv, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, discard()) }()
	config.Logger = log
	coordinator, err := server.Open(ctx, config, web.Site{Hosts: f.listen.hosts})
	if err != nil {
		// The store words an interrupted start as its own failure.
		return cmp.Or(ctx.Err(), err)
	}
	defer func() { err = errors.Join(err, coordinator.Close()) }()
	coordinator.MaxStreams, coordinator.ShutdownDelay = f.capacity.maxStreams, f.capacity.shutdownDelay
	coordinator.Traces = traces
	if err := coordinator.Secure(authority); err != nil {
		return err
	}
	if coordinator.Advertise, err = f.advertised(listeners.rpc.Addr()); err != nil {
		return err
	}

	if f.store.demo {
		if _, err := coordinator.ApplyRing(ctx, demoRing()); err != nil {
			return err
		}
	}
	if err := (banner{p, listeners, config, f.store.demo, f.listen.security.files}).print(ctx, coordinator); err != nil {
		return err
	}
	return coordinator.Serve(ctx, listeners.rpc, listeners.http)
}
