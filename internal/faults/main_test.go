//go:build linux

// Package faults is the fault campaign: three etcd members and three coordinators as
// real processes, a workload through the public packages, and rounds of overlapping
// faults. docs/faults.md tells the method.
package faults

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/etcdmain"

	"github.com/ringward/ringward/internal/cli"
	"github.com/ringward/ringward/internal/pause"
)

var (
	seed       = flag.Uint64("seed", 1, "decides the schedule of faults")
	faultCount = flag.Int("faults", 40, "how many faults must take effect, over both releases of etcd")
)

const (
	// size is the number of etcd members, of coordinators and of clients.
	size = 3
	// patience only bounds a campaign that is going to fail.
	patience = time.Minute
	poll     = 20 * time.Millisecond
	// programVariable turns the test binary into one of the programs under test.
	programVariable = "FAULTS_TEST_PROGRAM"
)

func TestMain(m *testing.M) {
	switch os.Getenv(programVariable) {
	case "etcd":
		etcdmain.Main(os.Args)
	case "coordinator":
		os.Exit(cli.Run(context.Background(), cli.Process{
			Args: os.Args, Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		}))
	default:
		m.Run()
	}
}

// persist repeats try, with a time limit for each go, and gives its last error once patience runs out.
func persist(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	for began := time.Now(); ; {
		once, cancel := context.WithTimeout(ctx, limit)
		err := try(once)
		cancel()
		if err == nil || time.Since(began) > patience || !pause.For(ctx, poll) {
			return err
		}
	}
}
