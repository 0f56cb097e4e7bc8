package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/internal/cli/compare"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

const (
	defaultComparedNodes = 10
	// Enough generated keys to keep their noise near 3%, as far as time allows.
	generatedKeysPerNode = 1000
	leastGeneratedKeys   = 100_000
	defaultKeyLimit      = 1_000_000
	// maxKeyFileBytes ends the wait for a vast or endless file.
	maxKeyFileBytes = 512 << 20
)

var defaultVnodeCounts = []uint32{1, 10, 50, 100, 150, 200, 400}

type comparison struct {
	Process
	progress *progress

	ringPath, keyPath, format string
	nodes, sample             *uint32
	schemes                   []string
	vnodeCounts               []uint32
}

func compareCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [--nodes N | --file PATH] [--keys PATH]",
		Short: "Measure every scheme and hash on your nodes and keys, offline",
		Long: `Measure every scheme and hash on your nodes and keys. No coordinator is needed.

For each scheme: how evenly it spreads the keys, how many move when a node joins
or leaves, and what a lookup costs. For each hash: its spread beside that of pure
chance. For the classic ring: how the spread falls as vnodes rise.`,
		Example: `  coordinator compare --nodes 4 --scheme modulo,vnodes
  coordinator compare --file ring.yaml --keys keys.txt -o json`,
		Args: arguments(),
	}
	c := &comparison{Process: p, progress: newProgress(p.Stderr)}
	flags := cmd.Flags()
	flags.Var(optional(&c.nodes, "n", ringfile.CountUpTo(ring.MaxNodes)), "nodes", fmt.Sprintf("compare on this many equal nodes (default %d)", defaultComparedNodes))
	addPath(cmd, &c.ringPath, "file", "f", "compare on the nodes, weights, zones and replicas of a ring file; - reads standard input")
	addPath(cmd, &c.keyPath, "keys", "", "use the keys of a file, one a line, instead of generated ones; - reads standard input")
	flags.Var(optional(&c.sample, "n", ringfile.CountUpTo(compare.MaxKeys)), "sample", "how many keys to generate, or at most to use from --keys (default up to a million)")
	flags.Var(repeatable(&c.schemes, "name,...", knownScheme), "scheme", "compare only these schemes")
	flags.Var(repeatable(&c.vnodeCounts, "n,...", ringfile.CountUpTo(scheme.MaxPoints)), "vnodes", "the vnode counts to sweep (default 1 to 400)")
	addChoice(cmd, &c.format, "output", "o", "the form of the output", formatTable, formatJSON)
	allowVariables(flags, "output")
	completeFlag(cmd, "scheme", oneOf(scheme.Names()))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return cmd
}

func (c *comparison) run(ctx context.Context) error {
	switch {
	case c.nodes != nil && c.ringPath != "":
		return usagef("--nodes and --file cannot be used together; keep one")
	case c.ringPath == "-" && c.keyPath == "-":
		return usagef("--file and --keys cannot both read standard input; give one of them a path")
	}
	report, err := c.measure(ctx)
	if err != nil {
		return err
	}
	if c.format == formatJSON {
		return encodeJSON(c.Stdout, report, "  ")
	}
	_, err = io.WriteString(c.Stdout, describeComparison(report))
	return err
}

func (c *comparison) measure(ctx context.Context) (*compare.Report, error) {
	defer c.progress.clear()
	subject, err := c.subject()
	if err != nil {
		return nil, err
	}
	keys, err := c.keys(subject.Len())
	if err != nil {
		return nil, err
	}
	q := compare.Question{Subject: subject, Keys: keys, Schemes: c.schemes, VnodeCounts: c.vnodeCounts}
	if q.Schemes == nil {
		q.Schemes = scheme.Names()
	}
	if q.VnodeCounts == nil && slices.Contains(q.Schemes, compare.SweptScheme) {
		q.VnodeCounts = defaultVnodeCounts
	}
	return compare.Run(ctx, q, c.progress.show)
}

func (c *comparison) subject() (compare.Subject, error) {
	if c.ringPath == "" {
		return compare.NewSubject(compare.EqualNodes(countOr(c.nodes, defaultComparedNodes)))
	}
	return readFile(c.Process, c.ringPath, func(file io.Reader) (compare.Subject, error) {
		described, err := ringfile.Read(file)
		if err != nil {
			return compare.Subject{}, err
		}
		subject, err := compare.NewSubject(described.Request)
		if err != nil {
			return subject, described.Locate(err, nil)
		}
		return subject, nil
	})
}

func (c *comparison) keys(nodes int) (compare.Keys, error) {
	if c.keyPath == "" {
		return compare.GeneratedKeys(countOr(c.sample, min(max(generatedKeysPerNode*nodes, leastGeneratedKeys), defaultKeyLimit))), nil
	}
	return readFile(c.Process, c.keyPath, func(file io.Reader) (compare.Keys, error) {
		sampler := compare.NewSampler(countOr(c.sample, defaultKeyLimit))
		start := &io.LimitedReader{R: file, N: maxKeyFileBytes + 1}
		err := eachKey(start, c.warn, func(key string) error {
			sampler.Add(key)
			return nil
		})
		if err != nil {
			return compare.Keys{}, err
		}
		return sampler.Keys(start.N == 0)
	})
}
