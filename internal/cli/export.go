package cli

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/internal/cli/foreign"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/ring"
)

const formRingFile = "ringward"

type exportQuery struct {
	*query
	form, path, pool, listen string
	onlyUp                   bool
}

func ringExportCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [NAME]",
		Short: "Write a ring as a file for apply, or for twemproxy",
		Long: `Write a ring as a file from which "apply" rebuilds its exact placement: YAML, or
JSON with -o json.

With --to twemproxy, write a nutcracker configuration. If --file names an existing
one, only the pool's hash, hash_tag, distribution and servers change. Nodes that are
down or drained stay in the pool, unless --only-up is given.`,
		Example: `  coordinator ring export cache --file cache.yaml
  coordinator ring export cache --to twemproxy --file /etc/nutcracker/nutcracker.yml --pool alpha`,
	}
	e := &exportQuery{query: newQuery(p, cmd), path: standardStream}
	e.takeRingArgument()
	addChoice(cmd, &e.form, "to", "", "the software that will read the file", formRingFile, formTwemproxy)
	addPath(cmd, &e.path, "file", "f", "the file to write, all at once; one of another kind is refused; - is standard output")
	cmd.Flags().Var(parsed(&e.pool, "name", someText), "pool", "the twemproxy pool (default the ring's name)")
	cmd.Flags().Var(parsed(&e.listen, "address", someText), "listen", "where that pool listens; in a new file, "+foreign.DefaultListen)
	cmd.Flags().BoolVar(&e.onlyUp, "only-up", false, "leave the nodes that are down or drained out of that pool")
	cmd.RunE = func(*cobra.Command, []string) error { return e.run() }
	return cmd
}

func (e *exportQuery) run() error {
	switch {
	case e.form != formTwemproxy && e.pool+e.listen != "":
		return usagef("--pool and --listen need --to twemproxy")
	case e.form != formTwemproxy && e.onlyUp:
		return usagef("--only-up needs --to twemproxy")
	case e.form == formTwemproxy && e.format == formatJSON && e.cmd.Flags().Changed("output"):
		return usagef("nutcracker does not read JSON; leave -o out")
	}
	r, stale, err := e.fetchRing()
	if err != nil {
		return err
	}
	e.warnIfStale(stale)
	out, err := e.destination(e.path)
	if err != nil {
		return err
	}
	content, err := e.encode(r, out)
	if err != nil {
		return err
	}
	if err := out.replace(content); err != nil {
		return err
	}
	if e.path != standardStream && e.format != formatJSON {
		fmt.Fprintf(e.Stdout, "Exported ring %q (version %d) to %s.\n", r.Name(), r.Stamp().Version, printable(e.path))
	}
	return nil
}

func (e *exportQuery) encode(r *ring.Ring, out destination) ([]byte, error) {
	existing, err := out.content()
	if err != nil {
		return nil, err
	}
	if e.form == formTwemproxy {
		return e.proxyConfig(r, existing)
	}
	if len(existing) > 0 {
		// The reader's own error is left out, as it could quote a password.
		if _, err := ringfile.Read(bytes.NewReader(existing)); err != nil {
			return nil, fmt.Errorf("%s is not a valid ring file, so it was left as it is; "+
				"add --to twemproxy if it is a proxy's configuration, or else remove it or name another file", e.path)
		}
	}
	write := ringfile.YAML
	if e.format == formatJSON {
		write = ringfile.JSON
	}
	content, err := write(r)
	// YAML's double quotes take the same escapes, and its encoder leaves nothing raw that needs two.
	return printableJSON(content), err
}

func (e *exportQuery) proxyConfig(r *ring.Ring, existing []byte) ([]byte, error) {
	pool, err := e.proxyPool(r)
	if err != nil {
		return nil, fmt.Errorf("a proxy cannot follow ring %q: %w", r.Name(), err)
	}
	config, warnings, err := pool.Into(existing, cmp.Or(e.pool, r.Name()), e.listen)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.path, err)
	}
	e.warnAbout(e.path, warnings)
	return config, nil
}

// proxyPool keeps nodes that are not up unless it is told otherwise: nutcracker derives every
// server's points from the whole list, so a shorter one can move the keys of healthy servers.
func (e *exportQuery) proxyPool(r *ring.Ring) (*foreign.Pool, error) {
	if e.onlyUp {
		return foreign.PoolOfUp(r)
	}
	pool, err := foreign.PoolOf(r)
	if err == nil && !r.AllUp() {
		e.warn("the pool includes nodes that are down or drained, and the proxy will call them; --only-up leaves them out")
	}
	return pool, err
}
