package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const lookupFileRow = "lookup --file -o tsv, a key"

func measureCLIReads(ctx context.Context, l *lab) (result, error) {
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return result{}, err
	}
	// The slower forms get fewer keys, to keep the run short.
	many, few := filepath.Join(l.dir, "many.txt"), filepath.Join(l.dir, "few.txt")
	manyKeys, fewKeys := 8*l.keys, l.keys
	for path, count := range map[string]int{many: manyKeys, few: fewKeys} {
		if err := os.WriteFile(path, []byte(strings.Join(newKeys(count).text, "\n")), 0o600); err != nil {
			return result{}, err
		}
	}
	run := func(args ...string) error { return l.runCLI(ctx, program, args...) }
	command := func(name string, units int, args ...string) trial {
		return repeated(name, 0, units, func() error { return run(args...) })
	}
	out, err := l.matrix(ctx, "Reading through the CLI", 1, func(s scene) ([]trial, error) {
		trials := []trial{
			command("*version*", 1, "version"),
			command("lookup", 1, "lookup", "user:42"),
			command(lookupFileRow, manyKeys, "lookup", "--file", many, "-o", "tsv"),
			command("lookup --file -o table, a key", fewKeys, "lookup", "--file", few),
			command("lookup --file -o json, a key", fewKeys, "lookup", "--file", few, "-o", "json"),
			command("ring show", 1, "ring", "show"),
			command("ring show -o json", 1, "ring", "show", "-o", "json"),
			command("node list", 1, "node", "list"),
			// While shards move, it waits this long to learn their rate.
			command("status", 1, "status", "--sample", "1ms"),
			command("ring list", 1, "ring", "list"),
			command("ring history", 1, "ring", "history"),
			command("ring export", 1, "ring", "export"),
		}
		if s.moving {
			trials = append(trials, command("moves list", 1, "moves", "list"))
		}
		return trials, nil
	})
	if err != nil {
		return out, err
	}
	slowest := 0.0
	for _, c := range out.columns {
		slowest = max(slowest, c.figures[slices.IndexFunc(c.figures, func(f figure) bool { return f.name == lookupFileRow })].value)
	}
	out.verdicts = append(out.verdicts, unrivalled("`lookup --file -o tsv`, keys, in the slowest scene", thousandsPerSecond, 1e6/slowest).atLeast(2000))
	return out, nil
}
