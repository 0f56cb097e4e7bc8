package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// plotLoad draws the panels side by side, on a logarithmic scale. Its colours are
// mid-tones, which read on a light page and on a dark one.
func plotLoad(panels []loadPanel) string {
	const left, top, width, height, stride = 50, 56, 350, 230, 420
	colours := []string{"#d1701a", "#9a6fe0", "#1a9c6b"}
	var svg strings.Builder
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	put(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d 330" font-family="sans-serif" font-size="13" fill="#7d8590" role="img">`, stride*len(panels))
	put(`<title>The busiest node's load ÷ the mean, round by round</title>`)
	for i, run := range panels[0].runs {
		put(`<path d="M%d 12h24" stroke="%s" stroke-width="3"/><text x="%d" y="16">%s</text>`, left+120*i, colours[i], left+120*i+30, run.name)
	}
	for i, panel := range panels {
		most := 1.0
		for _, run := range panel.runs {
			most = max(most, slices.Max(slices.Concat(run.phases[:]...)))
		}
		x := func(round int) float64 { return float64(left+i*stride) + width*float64(round)/(2*phaseRounds) }
		y := func(ratio float64) float64 { return top + height*(1-math.Log(ratio)/math.Log(most*1.05)) }
		put(`<text x="%.0f" y="%d" font-weight="bold">%s: busiest ÷ mean</text>`, x(0), top-12, panel.title)
		ticks := []float64{1, 1.05, 1.2, 1.4, 1.6, 1.8}
		if most > 2 {
			ticks = []float64{1.05, 1.5, 2, 3, 5, 7}
		}
		for _, tick := range slices.DeleteFunc(ticks, func(tick float64) bool { return tick > most*1.05 }) {
			style := `opacity=".25"`
			if tick == 1.05 {
				style = `stroke-dasharray="4 3"`
			}
			put(`<path d="M%.0f %.1fh%d" stroke="#7d8590" %s/><text x="%.0f" y="%.1f" text-anchor="end">%v</text>`, x(0), y(tick), width, style, x(0)-6, y(tick)+4, tick)
		}
		for round := 0; round <= 2*phaseRounds; round += evenBy {
			put(`<text x="%.0f" y="%d" text-anchor="middle">%d</text>`, x(round), top+height+18, round)
		}
		put(`<text x="%.0f" y="%d" text-anchor="middle">round; the hot set shifts at %d</text>`, x(phaseRounds), top+height+37, phaseRounds)
		for j, run := range panel.runs {
			var points []string
			for phase, ratios := range run.phases {
				for round, ratio := range ratios {
					points = append(points, fmt.Sprintf("%.0f,%.1f", x(phase*phaseRounds+round), y(ratio)))
				}
			}
			put(`<polyline fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round" points="%s"/>`, colours[j], strings.Join(points, " "))
		}
	}
	put(`</svg>`)
	return svg.String()
}
