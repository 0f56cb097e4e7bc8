package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ringward/ringward/internal/cli/compare"
)

func describeComparison(r *compare.Report) string {
	heading := fmt.Sprintf("%s, %s, %s.\n", plural(r.Nodes, "node"), plural(r.Replicas, "replica"), describeKeys(r.Keys))
	sections := []string{heading, balanceSection(r), changeSection(r.Schemes), noteSection(r), hashSection(r.Hashes), sweepSection(r.Sweep)}
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}

func describeKeys(k compare.KeySource) string {
	text := fmt.Sprintf("%s of the %s read", plural(k.Used, "distinct key"), plural(k.Read, "key"))
	switch {
	case k.Read == 0:
		return plural(k.Used, "generated key") + " (key:1, key:2, ...)"
	case k.Sampled:
		text = "an even sample of " + text
	}
	if k.Truncated {
		text += fmt.Sprintf(", which are only the first %s of the file", humanize.IBytes(maxKeyFileBytes))
	}
	return text
}

// section is empty if it has no rows.
func section(title string, header []string, rows [][]string, legend ...string) string {
	if len(rows) == 0 {
		return ""
	}
	return title + "\n" + table(append([][]string{header}, rows...)) + indentedLines(legend)
}

func indentedLines(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&out, " ", printable(line))
	}
	return out.String()
}

func balanceSection(r *compare.Report) string {
	var rows [][]string
	for _, s := range r.Schemes {
		rows = append(rows, slices.Concat([]string{s.Scheme, s.Hash}, spreadCells(&s.OnKeys), []string{percent(s.Noise)}, spreadCells(&s.OnAllPositions),
			[]string{fmt.Sprintf("%.0f ns", s.LookupNanos), humanize.IBytes(s.MemoryBytes)}))
	}
	legend := []string{
		"NOISE is the STDDEV that a perfect scheme shows on this many keys; only more than that is unevenness.",
		"EXACT figures are for endless random keys, so they have no noise.",
	}
	if r.Ideal.Deviation > 0 {
		legend = append(legend, fmt.Sprintf("Keeping replicas on distinct nodes, racks and zones by itself gives %s and %s.", ratio(r.Ideal.Busiest), percent(r.Ideal.Deviation)))
	}
	return section("Load per unit of weight, and cost",
		[]string{"SCHEME", "HASH", "BUSIEST/MEAN", "STDDEV", "NOISE", "EXACT BUSIEST", "EXACT STDDEV", "LOOKUP", "MEMORY"}, rows, legend...)
}

func changeSection(schemes []compare.SchemeResult) string {
	var rows [][]string
	var joiners, leavers int
	cells := func(m *compare.Movement, most *int) []string {
		if m == nil {
			return []string{"", ""}
		}
		*most = max(*most, m.Changes)
		return []string{percent(m.Moved), percent(m.Optimum)}
	}
	for _, s := range schemes {
		rows = append(rows, slices.Concat([]string{s.Scheme}, cells(s.Add, &joiners), cells(s.Remove, &leavers)))
	}
	return section("Keys moved when one node joins or leaves", []string{"SCHEME", "ADD", "OPTIMUM", "REMOVE", "OPTIMUM"}, rows,
		fmt.Sprintf("Means over %s and %s, each tried alone, as one hashed node's share is luck.", plural(joiners, "joiner"), plural(leavers, "leaver")))
}

func noteSection(r *compare.Report) string {
	var notes remarks
	for _, refusal := range r.Refused {
		notes.add(refusal.Scheme, "cannot place this ring: "+refusal.Reason)
	}
	for _, s := range r.Schemes {
		notes.add(s.Scheme, s.Notes...)
	}
	if len(notes.texts) == 0 {
		return ""
	}
	return "Notes\n" + indentedLines(notes.lines(func(schemes []string) string { return strings.Join(schemes, ", ") }))
}

func hashSection(h compare.HashReport) string {
	rows := [][]string{slices.Concat([]string{"(pure chance)"}, spreadCells(&h.Chance), []string{""})}
	for _, result := range h.Results {
		rows = append(rows, slices.Concat([]string{result.Hash}, spreadCells(&result.Spread), []string{string(result.Verdict)}))
	}
	return section(fmt.Sprintf("The keys in %d equal arcs of the circle", h.Arcs), []string{"HASH", "BUSIEST/MEAN", "STDDEV", "VERDICT"}, rows)
}

func sweepSection(sweep compare.Sweep) string {
	var rows [][]string
	legend := []string{fmt.Sprintf("Means over %d rings that differ only in the names of their nodes.", sweep.Rings)}
	for _, step := range sweep.Steps {
		rows = append(rows, append([]string{fmt.Sprint(step.Vnodes)}, spreadCells(step.Spread)...))
		if step.Refusal != "" {
			legend = append(legend, fmt.Sprintf("%d: %s", step.Vnodes, step.Refusal))
		}
	}
	return section("The classic ring by its points per unit of weight", []string{"VNODES", "EXACT BUSIEST", "EXACT STDDEV"}, rows, legend...)
}

func spreadCells(s *compare.Spread) []string {
	if s == nil {
		return []string{"", ""}
	}
	return []string{ratio(s.Busiest), percent(s.Deviation)}
}

func ratio(value float64) string { return fmt.Sprintf("%.3f", value) }
