package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

var builtCoordinator = flag.String("coordinator", "", "run this `program` in the sections that would build the coordinator")

// process is the coordinator's own program, for what cannot be measured from within:
// its start, its CPU time, its memory and its death.
type process struct {
	address string
	system  *os.Process
	// wait returns once the process is gone.
	wait func()
}

// buildCoordinator gives the program's path. The working directory is this module's.
func (*lab) buildCoordinator(ctx context.Context) (string, error) {
	if *builtCoordinator != "" {
		return *builtCoordinator, nil
	}
	// It outlives the lab, so that the next section need not link it again.
	program, err := filepath.Abs("../bin/bench-coordinator.exe")
	if err != nil {
		return "", err
	}
	// Without debugging information it links in half the time.
	build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-buildvcs=false", "-ldflags=-w", "-o", program, "./cmd/coordinator")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the coordinator: %w\n%s", err, output)
	}
	return program, nil
}

// runCLI runs one command against the lab's coordinator, and discards what it prints.
func (l *lab) runCLI(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	var complaint strings.Builder
	cmd.Env, cmd.Stderr = []string{"RINGWARD_SERVER=" + l.coordinator}, &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &complaint)
	}
	return nil
}

// startProcess runs a coordinator until it is killed, ctx ends or the lab closes.
func (l *lab) startProcess(ctx context.Context, program string, flags ...string) (process, error) {
	cmd := exec.CommandContext(ctx, program, append([]string{"serve", "--listen", anyLoopbackPort, "--http", anyLoopbackPort}, flags...)...)
	var log strings.Builder
	cmd.Stderr = &log
	banner, err := cmd.StdoutPipe()
	if err != nil {
		return process{}, err
	}
	if err := cmd.Start(); err != nil {
		return process{}, err
	}
	p := process{system: cmd.Process, wait: sync.OnceFunc(func() {
		_ = cmd.Wait() // it only reports the signal
	})}
	l.onClose(func() error {
		p.kill()
		return nil
	})
	for lines := bufio.NewScanner(banner); lines.Scan(); {
		if words := strings.Fields(lines.Text()); len(words) > 1 && words[0] == "gRPC" {
			p.address = words[1]
			return p, nil
		}
	}
	p.kill()
	return p, fmt.Errorf("the coordinator did not start: %s", &log)
}

// launch makes a process, with a data directory of the given name, the lab's coordinator.
func (l *lab) launch(ctx context.Context, program, data string, flags ...string) (process, error) {
	if l.secured != nil {
		flags = append(l.secured.serveFlags(), flags...)
	}
	p, err := l.startProcess(ctx, program, append([]string{"--data-dir", filepath.Join(l.dir, data), "--log-level", "warn"}, flags...)...)
	if err != nil {
		return p, err
	}
	connection, err := l.dial(p.address)
	l.coordinator, l.api = p.address, pb.NewCoordinatorServiceClient(connection)
	return p, err
}

func (p process) kill() { p.end(os.Kill) }

// end returns once the process is gone.
func (p process) end(signal os.Signal) {
	if p.system.Signal(signal) != nil {
		_ = p.system.Kill() // it is gone already, or this system has no other signal
	}
	p.wait()
}
