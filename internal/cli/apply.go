package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/ring"
)

type applyChange struct {
	*change
	path  string
	prune bool
}

func applyCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply --file PATH",
		Short: "Create or update a ring from a file, in one version",
		Long: `Create or update a ring from a YAML or JSON file, in one version:

  name: cache
  replicas: 3
  nodes:
    - {id: a, address: "10.0.0.1:11211", weight: 2, zone: eu-1a, rack: r1}`,
		Example: "  coordinator apply --file ring.yaml --prune --dry-run",
		Args:    arguments(),
	}
	a := &applyChange{change: newChange(p, cmd)}
	addPath(cmd, &a.path, "file", "f", "the ring file; - reads standard input")
	cmd.Flags().BoolVar(&a.prune, "prune", false, "remove the nodes that the file omits")
	cmd.RunE = func(*cobra.Command, []string) error { return a.run() }
	return cmd
}

func (a *applyChange) run() error {
	if a.path == "" {
		return usagef("--file is missing")
	}
	file, err := a.open(a.path)
	if err != nil {
		return err
	}
	defer file.close()
	described, err := ringfile.Read(file)
	if err != nil {
		return file.blame(err)
	}
	request := described.Request
	if request.GetRing() != "" {
		if err := a.nameRing(request.GetRing(), file.name); err != nil {
			return err
		}
	}
	request.Ring, request.Prune, request.Options = a.ring, a.prune, a.options

	// Reading first means that no failure follows a commit.
	current, err := a.currentRing()
	if err != nil {
		return err
	}
	if err := described.CheckEmptyFields(current); err != nil {
		return file.blame(err)
	}
	static, _ := splitMembers(current)
	omitted := omittedNodes(static, request.GetNodes())
	if a.prune && len(omitted) > 0 {
		a.handoffEffect = a.removalEffect()
	}
	switch err := submit(a.change, action{"apply", "Applied", printable(file.name) + " to "}, api.ApplyRing, request); {
	case ring.ReasonOf(err) == pb.Reason_REASON_INVALID:
		return file.blame(described.Locate(err, current))
	case err != nil:
		return err
	}
	a.warnOfMembers(current)
	if len(omitted) > 0 && !a.prune {
		a.warn(fmt.Sprintf("the ring keeps %s that the file omits (%s); --prune removes such nodes", plural(len(omitted), "node"), shortList(omitted)))
	}
	return nil
}

// currentRing gives nil for a ring that does not exist, or that etcd has lost. The change
// itself is then refused, unless --force starts a new store.
func (c *change) currentRing() (*pb.Ring, error) {
	response, err := call(c.remote, api.GetRing, &pb.GetRingRequest{Ring: c.ring, Read: &pb.ReadOptions{Linearizable: true}})
	if reason := ring.ReasonOf(err); reason == pb.Reason_REASON_RING_NOT_FOUND || reason == pb.Reason_REASON_WRONG_STORE {
		return nil, nil
	}
	return response.GetRing(), err
}

// omittedNodes gives the ids of a ring's nodes that a list lacks.
func omittedNodes(current, nodes []*pb.Node) []string {
	listed := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		listed[node.GetId()] = true
	}
	var omitted []string
	for _, node := range current {
		if !listed[node.GetId()] {
			omitted = append(omitted, node.GetId())
		}
	}
	return omitted
}
