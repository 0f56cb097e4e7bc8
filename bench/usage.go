package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/pause"
)

// usage is what a process has taken so far.
type usage struct {
	// cpu is user and system time.
	cpu time.Duration
	// peakBytes is the most that was ever resident.
	peakBytes float64
}

// usage asks the kernel: the coordinator's metrics have no peak, and a scrape is work of its own.
func (p process) usage() (usage, error) {
	if runtime.GOOS != "linux" {
		return usage{}, fmt.Errorf("only Linux tells a process's usage: %w", errors.ErrUnsupported)
	}
	entry, err := procfs.NewProc(p.system.Pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := entry.Stat()
	status, statusErr := entry.NewStatus()
	return usage{time.Duration(stat.CPUTime() * float64(time.Second)), float64(status.VmHWM)}, errors.Join(statErr, statusErr)
}

// loadOver gives the cores that the process uses, on average, in the time to come.
func (p process) loadOver(ctx context.Context, window time.Duration) (float64, error) {
	before, err := p.usage()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if !pause.For(ctx, window) {
		return 0, ctx.Err()
	}
	after, err := p.usage()
	return float64(after.cpu-before.cpu) / float64(time.Since(start)), err
}

// settledPeak gives the peak bytes of the lab's coordinator once it has made as much garbage as
// it had memory. Until then its heap may be short of the size at which Go collects it.
func (l *lab) settledPeak(ctx context.Context, p process, ring string) (float64, error) {
	const keys, keyBytes = 16, 16 << 10
	batch := &pb.LookupBatchRequest{Ring: ring, TextKeys: slices.Repeat([]string{strings.Repeat("k", keyBytes)}, keys)}
	before, err := p.usage()
	for sent := 0.0; err == nil && sent < before.peakBytes; sent += keys * keyBytes {
		_, err = l.api.LookupBatch(ctx, batch)
	}
	after, afterErr := p.usage()
	return after.peakBytes, errors.Join(err, afterErr)
}
