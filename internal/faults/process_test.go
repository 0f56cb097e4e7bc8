//go:build linux

package faults

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// program is an executable, and the environment that it needs.
type program struct {
	path string
	env  []string
}

// linked is a program that is part of the test binary.
func linked(name string) program {
	return program{"/proc/self/exe", []string{programVariable + "=" + name}}
}

func (p program) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Env = append([]string{"ETCDCTL_API=3"}, p.env...)
	// However the campaign ends, the kernel then kills its processes, paused ones too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (p program) run(ctx context.Context, args ...string) error {
	if output, err := p.command(ctx, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w: %s", args, err, output)
	}
	return nil
}

// process is a server that can be killed and started again.
type process struct {
	t       *testing.T
	name    string
	program program
	args    []string
	log     *os.File

	cmd    *exec.Cmd
	exited chan struct{}
}

func newProcess(t *testing.T, name string, program program, args ...string) *process {
	log, err := os.Create(filepath.Join(t.ArtifactDir(), name+".log"))
	require.NoError(t, err)
	p := &process{t: t, name: name, program: program, args: args, log: log}
	t.Cleanup(func() {
		p.kill()
		require.NoError(t, log.Close())
	})
	return p
}

func (p *process) start() error {
	cmd, exited := p.program.command(context.Background(), p.args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = p.log, p.log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		defer close(exited)
		if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
			p.t.Errorf("%s ended by itself: %v", p.name, err)
		}
	}()
	return nil
}

// signal tells whether there was a process to take it.
func (p *process) signal(signal syscall.Signal) bool {
	return p.cmd != nil && p.cmd.Process.Signal(signal) == nil
}

func (p *process) kill() bool {
	hit := p.signal(syscall.SIGKILL)
	if p.cmd != nil {
		<-p.exited
	}
	return hit
}

var hostsTaken atomic.Uint32

// freeAddress is on a loopback host of its own, so that no other test takes the port
// while its process is down.
func freeAddress(t *testing.T) string {
	pid := os.Getpid()
	host := net.IPv4(127, byte(pid>>8)|0x80, byte(pid), byte(1+hostsTaken.Add(1)%250))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: host})
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}
