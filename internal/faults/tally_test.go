//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// tally is the figures of one campaign.
type tally struct {
	etcdVersion string
	began       time.Time
	// faults counts those that took effect, and missed the others.
	faults        map[kind]int
	total, missed int
	// operations are counted by their values, as an unknown change can be in two windows.
	changes      map[outcome]map[string]bool
	reads        int
	slowestCheck time.Duration
	recoveries   []recovery
}

func newTally() tally {
	return tally{began: time.Now(), faults: map[kind]int{}, changes: map[outcome]map[string]bool{committed: {}, mismatched: {}, unknown: {}}}
}

func (t *tally) addFault(k kind, tookEffect bool) {
	if tookEffect {
		t.faults[k]++
		t.total++
	} else {
		t.missed++
	}
}

func (t *tally) addWindow(w window, checked time.Duration) {
	t.slowestCheck = max(t.slowestCheck, checked)
	t.reads += len(w.with(read))
	for outcome, values := range t.changes {
		for _, op := range w.with(outcome) {
			values[op.value] = true
		}
	}
}

func (t *tally) reached(faults int) bool { return t.total >= faults && len(t.faults) == len(allKinds) }

func (t *tally) report(w *witness) string {
	var text strings.Builder
	fmt.Fprintf(&text, "etcd %s: %d faults took effect and %d did not, in %d rounds and %v\n",
		t.etcdVersion, t.total, t.missed, len(t.recoveries), time.Since(t.began).Round(time.Second))
	for _, k := range allKinds {
		fmt.Fprintf(&text, "%6d %s\n", t.faults[k], k)
	}
	fmt.Fprintf(&text, "changes: %d acknowledged, %d refused for their version, %d unknown; %d reads; slowest check %v\n",
		len(t.changes[committed]), len(t.changes[mismatched]), len(t.changes[unknown]), t.reads, t.slowestCheck.Round(time.Millisecond))
	w.mu.Lock()
	fmt.Fprintf(&text, "%d cached lookups; %d versions seen, %d sightings of one that a restore reused\n", w.lookups.Load(), len(w.digests), w.reused)
	w.mu.Unlock()
	text.WriteString(t.spread("from healing to convergence", func(r recovery) time.Duration { return r.converged }))
	text.WriteString(t.spread("from healing to members up", func(r recovery) time.Duration { return r.membersUp }))
	text.WriteString(t.spread("from the last fault's end to convergence", func(r recovery) time.Duration { return r.etcd + r.converged }))
	return text.String()
}

func (t *tally) spread(name string, of func(recovery) time.Duration) string {
	if len(t.recoveries) == 0 {
		return ""
	}
	var times []float64
	for _, r := range t.recoveries {
		times = append(times, of(r).Seconds())
	}
	slices.Sort(times)
	return fmt.Sprintf("%s: median %.2f s, 90%% within %.2f s, longest %.2f s\n", name, times[len(times)/2], times[len(times)*9/10], times[len(times)-1])
}
