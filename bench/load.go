package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/control/load/loadtest"
)

var loadPlot = flag.String("load-plot", "", "write the load section's plot to `file`, as SVG")

const (
	// A run has two phases of so many rounds, each with other popular keys.
	phaseRounds = 40
	// The load is to be even by evenBy rounds into a phase, and nothing to change after settledBy.
	evenBy, settledBy = 10, 25
	loadSeed          = 42
)

var (
	percentMoved = unit{format: "%.2f%%"}
	versionCount = unit{format: "%.0f versions"}
)

func steered() *pb.Settings { return &pb.Settings{BalanceLoad: new(true), HotKeys: new(true)} }

// loadRun is one ring under one kind of traffic.
type loadRun struct {
	name string
	// phases has the true busiest ÷ mean before the first round of each, and after every round.
	phases      [2][]float64
	mostMoved   float64
	lateChanges int
}

// loadPanel sets the rings side by side under the same traffic, the steered one last.
type loadPanel struct {
	title string
	runs  []loadRun
}

func runLoad(ctx context.Context, name string, settings *pb.Settings, nodes, keys int, exponent float64) (loadRun, error) {
	run := loadRun{name: name}
	sim, err := loadtest.New(settings, loadtest.Nodes(nodes), loadSeed)
	if err != nil {
		return run, err
	}
	for phase := range run.phases {
		sim.Send(loadtest.Zipf(sim.Ring, keys, exponent, loadSeed+uint64(phase)))
		run.phases[phase] = []float64{sim.Imbalance()}
		for round := 1; round <= phaseRounds; round++ {
			out, err := sim.Round()
			if err != nil {
				return run, err
			}
			if run.mostMoved = max(run.mostMoved, out.Moved); out.Changed && round > settledBy {
				run.lateChanges++
			}
			run.phases[phase] = append(run.phases[phase], sim.Imbalance())
		}
	}
	return run, ctx.Err()
}

func measureLoad(ctx context.Context, l *lab) (result, error) {
	nodes := min(l.nodes, 100)
	keys := nodes * nodes * 100
	out := result{title: fmt.Sprintf("Busiest ÷ mean load from round %d on, %d nodes, %d keys, simulated", evenBy, nodes, keys)}
	var panels []loadPanel
	for _, exponent := range []float64{0.7, 0.99} {
		panel := loadPanel{title: fmt.Sprintf("Zipf %v", exponent)}
		for _, c := range []struct {
			name     string
			settings *pb.Settings
		}{{"vnodes", &pb.Settings{Scheme: "vnodes"}}, {"balanced", &pb.Settings{}}, {"balanced, balance_load and hot_keys", steered()}} {
			run, err := runLoad(ctx, c.name, c.settings, nodes, keys, exponent)
			if err != nil {
				return out, err
			}
			panel.runs = append(panel.runs, run)
		}
		for phase, when := range []string{"", ", after the hot set shifts"} {
			c := column{heading: panel.title + when, unit: ofMean}
			for _, run := range panel.runs {
				c.figures = append(c.figures, figure{run.name, slices.Max(run.phases[phase][evenBy:])})
			}
			out.columns = append(out.columns, c)
			out.verdicts = append(out.verdicts, compare("Busiest ÷ mean load, "+c.heading, ofMean, c.figures[2], c.figures[:2]...).atMost(1.05))
		}
		ours := panel.runs[2]
		out.verdicts = append(out.verdicts,
			unrivalled("Most moved in a round, "+panel.title, percentMoved, 100*ours.mostMoved).atMost(1),
			unrivalled("Changes once settled, "+panel.title, versionCount, float64(ours.lateChanges)).atMost(0))
		panels = append(panels, panel)
	}
	if *loadPlot == "" {
		return out, nil
	}
	return out, os.WriteFile(*loadPlot, []byte(plotLoad(panels)), 0o644)
}

func measureLoadRound(ctx context.Context, l *lab) (result, error) {
	out := result{title: "One round of balancing load, with its reports, Zipf 0.99"}
	large := steered()
	large.Shards, large.Replicas = new(uint32(16*l.shards)), new(uint32(3))
	var middle, slowest []figure
	for _, c := range []struct {
		settings *pb.Settings
		nodes    []*pb.Node
	}{{steered(), loadtest.Nodes(l.nodes)}, {large, loadtest.Nodes(10*l.nodes, "a", "b", "c")}} {
		sim, err := loadtest.New(c.settings, c.nodes, loadSeed)
		if err != nil {
			return out, err
		}
		sim.Send(loadtest.Zipf(sim.Ring, 1000*l.nodes, 0.99, loadSeed))
		// The first rounds have the most to decide.
		times := make([]float64, evenBy)
		for i := range times {
			round, err := sim.Round()
			if err != nil {
				return out, err
			}
			times[i] = inMilliseconds(round.Took)
		}
		slices.Sort(times)
		settings := sim.Ring.Settings()
		name := fmt.Sprintf("%d nodes, %d shards × %d", len(c.nodes), settings.GetShards(), settings.GetReplicas())
		middle, slowest = append(middle, figure{name, times[len(times)/2]}), append(slowest, figure{name, slices.Max(times)})
	}
	out.columns = []column{{"Median", milliseconds, middle}, {"Slowest", milliseconds, slowest}}
	out.verdicts = []verdict{unrivalled(fmt.Sprintf("Slowest round of balancing load, %d nodes", l.nodes), milliseconds, slowest[0].value).atMost(50)}
	return out, ctx.Err()
}
