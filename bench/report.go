package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// result is all that a section measured.
type result struct {
	title    string
	columns  []column
	verdicts []verdict
}

// column is one measurement of several contenders.
type column struct {
	heading string
	unit    unit
	figures []figure
}

// addRow gives a contender one value in each column.
func (r *result) addRow(name string, values ...float64) {
	for i, value := range values {
		r.columns[i].figures = append(r.columns[i].figures, figure{name, value})
	}
}

// report is docs/results.md.
func report(size scale, results []result) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Benchmark results\n\nFrom `go run -C bench .`, by [these methods](benchmarks.md), on: %s, %d cores, %s %s/%s.%s\n",
		cpuModel(), runtime.GOMAXPROCS(0), runtime.Version(), runtime.GOOS, runtime.GOARCH, size.caveat)
	targets := [][]string{{"Measure", "Ringward", "Best peer", "Ratio", "Target", "Met"}}
	for _, r := range results {
		for _, v := range r.verdicts {
			targets = append(targets, v.cells())
		}
	}
	writeTable(&out, "Targets", targets)
	for _, r := range results {
		writeTable(&out, r.title, r.rows())
	}
	return out.String()
}

func (v verdict) cells() []string {
	peer, ratio, met := "–", "", "**no**"
	if v.peer.name != "" {
		peer = v.peer.name + ": " + v.unit.show(v.peer.value)
	}
	if v.ours > 0 && v.peer.value > 0 {
		ratio = fmt.Sprintf("%.2f×", v.ratio())
	}
	if v.met {
		met = "yes"
	}
	return []string{v.measure, v.unit.show(v.ours), peer, ratio, v.target, met}
}

// rows has the headings, then each contender in order of appearance.
func (r *result) rows() [][]string {
	rows := [][]string{{"Contender"}}
	for i, c := range r.columns {
		rows[0] = append(rows[0], c.heading)
		for _, f := range c.figures {
			row := slices.IndexFunc(rows, func(cells []string) bool { return cells[0] == f.name })
			if row < 0 {
				row = len(rows)
				rows = append(rows, append([]string{f.name}, slices.Repeat([]string{"–"}, len(r.columns))...))
			}
			rows[row][1+i] = c.unit.show(f.value)
		}
	}
	return rows
}

func writeTable(out *strings.Builder, title string, rows [][]string) {
	fmt.Fprintf(out, "\n## %s\n\n", title)
	for i, cells := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintf(out, "|---|%s\n", strings.Repeat("--:|", len(cells)-1))
		}
	}
}

func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return "Unnamed CPU"
}
