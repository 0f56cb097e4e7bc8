package main

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each section checks its contenders' answers, so running it is most of the test.
func TestSectionsMeetTheTargetsThatNeedNoClock(t *testing.T) {
	timed := []unit{anyTime, nanoseconds, milliseconds, thousandsPerSecond, cores}
	for _, s := range sections {
		t.Run(s.name, func(t *testing.T) {
			size := quickScale
			if s.name == "change" {
				// A delta grows as the nodes get fewer.
				size.nodes = fullScale.nodes
			}
			measured, err := s.run(t.Context(), size)
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			}
			require.NoError(t, err)
			require.NotEmpty(t, measured.verdicts)
			for _, v := range measured.verdicts {
				assert.True(t, v.met || slices.Contains(timed, v.unit), v.cells())
			}
		})
	}
}

func TestCheckRefusesWrongAnswers(t *testing.T) {
	f, keys := newFleet(10), newKeys(lookupsPerPass)
	sound := jumpRouter(f)
	require.NoError(t, sound.check(keys, f, 1))
	require.Error(t, sound.check(keys, f, 3), "too few replicas")
	require.Error(t, sound.check(keys, f[:9], 1), "an unknown node")
	require.Error(t, jumpRouter(f[:2]).check(keys, f, 1), "idle nodes")
	twice := router{"twice", func(keys keySet) (int, []string) {
		idBytes, last := sound.pass(keys)
		return idBytes, slices.Repeat(last, 2)
	}}
	require.Error(t, twice.check(keys, f, 2), "a repeated node")
}

func TestExactSharesAgreeWithRoutedKeys(t *testing.T) {
	f, keys := newFleet(10), newKeys(100_000)
	for _, c := range []struct {
		router
		exact shares
	}{{groupcacheRouter(f), groupcacheShares(f)}, {buraksezerRouter(f), buraksezerShares(f)}} {
		routed := shares{}
		for i := range keys.text {
			_, ids := c.pass(keys.slice(i, 1))
			routed[ids[0]] += 1 / float64(len(keys.text))
		}
		assert.InDeltaMapValues(t, c.exact, routed, 0.004, c.name)
	}
}

func TestChurnKeepsTheFleetSize(t *testing.T) {
	fresh, reused := churn(100, 40, false), churn(100, 40, true)
	for _, h := range []history{fresh, reused} {
		assert.Len(t, h.steps, 40)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(h.end))), 100)
	}
	assert.Less(t, slices.Max(reused.end), slices.Max(fresh.end))
}

func TestMediansInterleaveAndDropTheWarmUp(t *testing.T) {
	var order string
	scripted := func(name string, samples ...float64) trial {
		return trial{name, func() (float64, error) {
			order += name
			return samples[strings.Count(order, name)-1], nil
		}}
	}
	figures, err := medians(t.Context(), 3, scripted("a", 99, 3, 1, 2), scripted("b", 0, 5, 50, 6))
	require.NoError(t, err)
	assert.Equal(t, []figure{{"a", 2}, {"b", 6}}, figures)
	assert.Equal(t, "abbaabba", order)
}

func TestReportJudgesAgainstTheBestPeer(t *testing.T) {
	ours, low, high := figure{ringward, 10}, figure{"low", 20}, figure{"high", 80}
	printed := report(fullScale, []result{{
		title:   "Example",
		columns: []column{{"Small", nanoseconds, []figure{ours, low}}, {"Large", nanoseconds, []figure{ours}}},
		verdicts: []verdict{
			compare("Time", nanoseconds, ours, high, low).ratioAtLeast(2),
			compare("Rate", thousandsPerSecond, ours, low, high).ratioAtLeast(0.5),
		},
	}})
	assert.Contains(t, printed, "| Time | 10.0 ns | low: 20.0 ns | 2.00× | ratio ≥ 2× | yes |\n")
	assert.Contains(t, printed, "| Rate | 10.0 k/s | high: 80.0 k/s | 0.12× | ratio ≥ 0.5× | **no** |\n")
	assert.Contains(t, printed, "| low | 20.0 ns | – |\n")
}
