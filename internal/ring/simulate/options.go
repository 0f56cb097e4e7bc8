package simulate

import (
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// The limits are low enough that a request may reach all of them at once.
const (
	maxNodes  = 12
	maxSteps  = 64
	maxKeys   = 2000
	maxVnodes = 200
	maxShards = 256
)

// Options tells what Run takes.
func Options() (*pb.GetSimulationOptionsResponse, error) {
	options := &pb.GetSimulationOptionsResponse{
		Limits: &pb.SimulationLimits{Nodes: maxNodes, Steps: maxSteps, Keys: maxKeys, Vnodes: maxVnodes, Shards: maxShards},
	}
	general := scheme.HashNames()
	first, second := &scheme.Node{Slot: 0}, &scheme.Node{Slot: 1}
	for _, info := range scheme.Describe() {
		if info.NeedsTokens {
			continue
		}
		config, err := scheme.Resolve(scheme.Config{Scheme: info.Name})
		if err != nil {
			return nil, err
		}
		// Other software's quirks are worth trying only in its own scheme.
		if slices.Contains(info.Hashes, general[0]) {
			info.Hashes = slices.DeleteFunc(info.Hashes, func(hash string) bool { return !slices.Contains(general, hash) })
		}
		options.Schemes = append(options.Schemes, &pb.SimulationScheme{
			Name: info.Name, Summary: info.Summary, Hashes: info.Hashes,
			TakesVnodes: info.Vnodes, TakesShards: config.Shards > 0,
			OnlyLastLeaves: scheme.CheckStep(config, []*scheme.Node{first, second}, []*scheme.Node{second}) != nil,
		})
	}
	return options, nil
}

func checkLimit(what string, value, limit int64) error {
	if value > limit {
		return ring.Errorf(pb.Reason_REASON_LIMIT_REACHED, "a simulation takes at most %d %s, not %d; use fewer", limit, what, value)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return ring.Errorf(pb.Reason_REASON_INVALID, format, args...)
}
