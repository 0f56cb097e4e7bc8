package cli

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// table aligns rows. A dash fills an empty cell, so that columns can be counted.
func table(rows [][]string) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(printable(cell), "-")
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a strings.Builder never fails
	return out.String()
}

// printable writes control characters and stray bytes as Go escapes, so that
// text from a file or a server cannot drive a terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError || !strconv.IsPrint(r) {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// percent keeps three figures of a small fraction, as among thousands of nodes all are.
func percent(fraction float64) string {
	switch {
	case fraction == 0:
		return "0%"
	case fraction < 1e-8:
		return "<0.000001%"
	}
	decimals := max(2, -int(math.Floor(math.Log10(fraction))))
	return strconv.FormatFloat(100*fraction, 'f', decimals, 64) + "%"
}

// keyWidth stops one long key from widening every row of a table.
const keyWidth = 80

func clipKey(key string) string {
	runes := 0
	for at := range key {
		if runes++; runes > keyWidth {
			return key[:at] + "…"
		}
	}
	return key
}

func yesIf(fact bool) string {
	if fact {
		return "yes"
	}
	return ""
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// abridge splits off as much of a list as a reader takes in at a glance.
func abridge[T any](items []T) (shown, rest []T) {
	n := min(len(items), 10)
	return items[:n], items[n:]
}

func shortList(ids []string) string {
	shown, rest := abridge(ids)
	list := printable(strings.Join(shown, ", "))
	if len(rest) > 0 {
		list += fmt.Sprintf(" and %d more", len(rest))
	}
	return list
}
