// Package nettest puts faults between the two ends of a loopback connection.
package nettest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy forwards TCP connections until its test ends.
type Proxy struct {
	// Addr is where the proxy listens.
	Addr string

	dropRequests, dropReplies atomic.Bool
	// stalled is nil while bytes flow, and is closed when they flow again.
	stalled  atomic.Pointer[chan struct{}]
	hindered atomic.Int64
	running  sync.WaitGroup

	mu     sync.Mutex
	target string
	open   map[net.Conn]struct{}
}

// NewProxy forwards to target. While that is empty, it hangs up on every caller.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{Addr: listener.Addr().String(), target: target, open: map[net.Conn]struct{}{}}
	p.running.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			p.Forward(caller)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Retarget("")
		p.running.Wait()
	})
	return p
}

// Forward takes over a connection that was accepted elsewhere.
func (p *Proxy) Forward(caller net.Conn) {
	if callee := p.dial(caller); callee != nil {
		p.running.Go(func() { p.pipe(callee, caller, &p.dropRequests) })
		p.running.Go(func() { p.pipe(caller, callee, &p.dropReplies) })
	}
}

func (p *Proxy) dial(caller net.Conn) net.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.target != "" {
		if callee, err := net.Dial("tcp", p.target); err == nil {
			p.open[caller], p.open[callee] = struct{}{}, struct{}{}
			return callee
		}
	}
	_ = caller.Close()
	return nil
}

type lossyWriter struct {
	io.Writer
	proxy *Proxy
	drop  *atomic.Bool
}

func (w lossyWriter) Write(data []byte) (int, error) {
	if resumed := w.proxy.stalled.Load(); resumed != nil {
		w.proxy.hindered.Add(int64(len(data)))
		<-*resumed
	}
	if w.drop.Load() {
		w.proxy.hindered.Add(int64(len(data)))
		return len(data), nil
	}
	return w.Writer.Write(data)
}

func (p *Proxy) pipe(to, from net.Conn, drop *atomic.Bool) {
	_, _ = io.Copy(lossyWriter{to, p, drop}, from)
	_ = to.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, to)
}

// Silence loses all bytes, both ways, and leaves connections open.
func (p *Proxy) Silence() {
	p.dropRequests.Store(true)
	p.dropReplies.Store(true)
}

// DropReplies loses the target's bytes, and still delivers the caller's.
func (p *Proxy) DropReplies() { p.dropReplies.Store(true) }

// Stall holds all bytes back, both ways, as TCP does across a partition.
func (p *Proxy) Stall() { p.stalled.CompareAndSwap(nil, new(make(chan struct{}))) }

// Resume ends Stall, and delivers what was held back.
func (p *Proxy) Resume() {
	if resumed := p.stalled.Swap(nil); resumed != nil {
		close(*resumed)
	}
}

// Hindered counts the bytes that were ever lost or held back.
func (p *Proxy) Hindered() int64 { return p.hindered.Load() }

// Reset closes every connection and ends Silence, DropReplies and Stall.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reset()
}

// Retarget is Reset, with later connections going to another address.
func (p *Proxy) Retarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
	p.reset()
}

func (p *Proxy) reset() {
	for connection := range p.open {
		_ = connection.Close()
	}
	p.dropRequests.Store(false)
	p.dropReplies.Store(false)
	p.Resume()
}
