package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// growthAllowance is how much faster than the count of nodes a time may grow.
const growthAllowance = 1.5

// matrix times the trials of each scene, in nanoseconds, and judges the one that grows most with the nodes.
func (l *lab) matrix(ctx context.Context, title string, rounds int, trialsOf func(scene) ([]trial, error)) (result, error) {
	out := result{title: title}
	for _, s := range l.scenes() {
		figures, err := s.measure(ctx, rounds, trialsOf)
		if err != nil {
			return out, fmt.Errorf("%s: %w", s.heading, err)
		}
		out.columns = append(out.columns, column{s.heading, anyTime, figures})
	}
	medium, large := out.columns[mediumScene], out.columns[largeScene]
	var growths []comparison
	for i, f := range large.figures {
		growths = append(growths, compare(fmt.Sprintf("%s, steepest growth: %s, %s", title, f.name, large.heading), anyTime, f, figure{medium.heading, medium.figures[i].value}))
	}
	worst := slices.MinFunc(growths, func(a, b comparison) int { return byValue(figure{value: a.ratio()}, figure{value: b.ratio()}) })
	most := growthAllowance * float64(l.sceneNodes[1]) / float64(l.sceneNodes[0])
	out.verdicts = []verdict{{worst, fmt.Sprintf("≤ %.0f × the time", most), worst.ours <= most*worst.peer.value}}
	return out, nil
}

func (s scene) measure(ctx context.Context, rounds int, trialsOf func(scene) ([]trial, error)) ([]figure, error) {
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	trials, err := trialsOf(s)
	if err != nil {
		return nil, err
	}
	runtime.GC() // set-up's garbage is no contender's cost
	return medians(ctx, rounds, trials...)
}

// repeated samples the nanoseconds of one of the units that each call does, over a turn and at least one call.
func repeated(name string, turn time.Duration, units int, call func() error) trial {
	return trial{name, func() (float64, error) {
		for start, calls := time.Now(), 1; ; calls++ {
			err := call()
			if elapsed := time.Since(start); err != nil || elapsed >= turn {
				return float64(elapsed) / float64(calls*units), err
			}
		}
	}}
}
