package simulate

import (
	"cmp"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// check refuses a request that is too large, or whose history cannot have happened.
func check(request *pb.SimulateRequest) error {
	if err := cmp.Or(
		checkLimit("nodes", int64(len(request.GetNodes())), maxNodes),
		checkLimit("steps", int64(len(request.GetSteps())), maxSteps),
		checkLimit("keys", int64(request.GetKeys()), maxKeys),
		checkLimit("vnodes", int64(request.GetVnodes()), maxVnodes),
		checkLimit("shards", int64(request.GetShards()), maxShards),
	); err != nil {
		return err
	}
	present := slices.Clone(request.GetNodes())
	if len(present) == 0 {
		return invalid("no node is given; start with at least one")
	}
	for i, step := range request.GetSteps() {
		switch step := step.GetKind().(type) {
		case *pb.SimulationStep_Join:
			if slices.Contains(present, step.Join) {
				return invalid("node %.64q cannot join in step %d, as it is there already", step.Join, i+1)
			}
			present = append(present, step.Join)
		case *pb.SimulationStep_Leave:
			at := slices.Index(present, step.Leave)
			if at < 0 {
				return invalid("node %.64q cannot leave in step %d, as it is not there", step.Leave, i+1)
			}
			if present = slices.Delete(present, at, at+1); len(present) == 0 {
				return invalid("node %.64q cannot leave in step %d, as it is the only one", step.Leave, i+1)
			}
		default:
			return invalid("step %d is empty; set join or leave", i+1)
		}
		if err := checkLimit("nodes", int64(len(present)), maxNodes); err != nil {
			return err
		}
	}
	return nil
}

// change is a ring on both sides of its last step. Without steps they are the same.
type change struct{ before, after *ring.Ring }

// replay takes a ring through the request's history as a coordinator would.
func replay(settings *pb.Settings, request *pb.SimulateRequest) (change, error) {
	const name = "playground"
	creation := &pb.ApplyRingRequest{Settings: settings}
	for _, id := range request.GetNodes() {
		creation.Nodes = append(creation.Nodes, &pb.Node{Id: id})
	}
	draft := ring.NewDraft(name, nil)
	err := draft.Apply(creation)
	if err != nil {
		return change{}, err
	}
	var before *ring.Ring
	steps := request.GetSteps()
	for i, step := range steps {
		// Only a shard table remembers earlier versions, so other schemes need not lay them out.
		if settings.GetShards() > 0 || i == len(steps)-1 {
			before = draft.Build(ring.Stamp{Version: uint64(i) + 1})
			draft = ring.NewDraft(name, before)
		}
		if join, joins := step.GetKind().(*pb.SimulationStep_Join); joins {
			err = draft.AddNode(&pb.Node{Id: join.Join})
		} else {
			err = draft.RemoveNodes([]string{step.GetLeave()}, false)
		}
		if err != nil {
			return change{}, err
		}
	}
	after := draft.Build(ring.Stamp{Version: uint64(len(steps)) + 1})
	return change{cmp.Or(before, after), after}, nil
}
