package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

const (
	soakStages, soakWriters, soakNodes = 10, 4, 50
	// etcd's database and its log change size by steps of these megabytes.
	databaseStep, walStep = 17, 64
)

var goroutines = unit{format: "%.0f"}

// measureSoak has nodes with ever new ids join and leave one watched ring.
func measureSoak(ctx context.Context, l *lab) (result, error) {
	out := result{
		title:   fmt.Sprintf("Growth over %d changes", l.soakChanges),
		columns: []column{{heading: "Live heap", unit: megabytes}, {heading: "Goroutines", unit: goroutines}, {heading: "Database file", unit: megabytes}, {heading: "Data directory", unit: megabytes}},
	}
	name, err := l.createRing(ctx, &pb.Settings{Shards: new(uint32(1024))}, newFleet(soakNodes).nodes())
	if err != nil {
		return out, err
	}
	watched, err := l.watch(ctx, name)
	if err != nil {
		return out, err
	}
	perStage := l.soakChanges / soakStages
	for stage := range soakStages {
		latest, err := l.joinAndLeave(ctx, name, soakNodes+stage*perStage, perStage/2)
		if err != nil {
			return out, err
		}
		if err := watched.WaitForVersion(ctx, latest); err != nil {
			return out, err
		}
		sizes, err := footprint(filepath.Join(l.dir, "coordinator"))
		if err != nil {
			return out, err
		}
		row := fmt.Sprintf("After %d", (stage+1)*perStage)
		out.addRow(row, sizes...)
		fmt.Fprintf(os.Stderr, "%s: heap %.1f MB, %.0f goroutines, database %.1f MB, directory %.1f MB\n", row, sizes[0], sizes[1], sizes[2], sizes[3])
	}
	// History fills, and each size swings between compactions, so the halves are compared by their peaks.
	for i, least := range []float64{4, 10, databaseStep, databaseStep + walStep} {
		c := out.columns[i]
		early, late := slices.MaxFunc(c.figures[:soakStages/2], byValue).value, slices.MaxFunc(c.figures[soakStages/2:], byValue).value
		out.verdicts = append(out.verdicts, unrivalled(c.heading+", peak in the second half of the soak", c.unit, late).atMost(early+max(early/10, least)))
	}
	return out, nil
}

// joinAndLeave adds and removes so many nodes, and gives the last version.
func (l *lab) joinAndLeave(ctx context.Context, name string, first, nodes int) (uint64, error) {
	var writers errgroup.Group
	latest := make([]uint64, soakWriters)
	for w := range soakWriters {
		writers.Go(func() (err error) {
			for i := first + w; i < first+nodes && err == nil; i += soakWriters {
				if _, err = l.changeRing(ctx, name, step{ordinal: i, joins: true}); err == nil {
					latest[w], err = l.changeRing(ctx, name, step{ordinal: i})
				}
			}
			return err
		})
	}
	err := writers.Wait()
	return slices.Max(latest), err
}

// footprint gives the figures of measureSoak's columns.
func footprint(dataDir string) ([]float64, error) {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var database, all int64
	err := filepath.WalkDir(dataDir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return nil // etcd has just purged it
		} else if err != nil {
			return err
		}
		if all += info.Size(); entry.Name() == "db" {
			database = info.Size()
		}
		return nil
	})
	if err == nil && database == 0 {
		err = fmt.Errorf("no database under %s", dataDir)
	}
	return []float64{float64(memory.HeapAlloc) / 1e6, float64(runtime.NumGoroutine()), float64(database) / 1e6, float64(all) / 1e6}, err
}
