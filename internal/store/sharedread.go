package store

import (
	"context"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/ringward/ringward/internal/ring"
)

const (
	// maxNamedHeads keeps a read under etcd's 128 operations. More are read as a range.
	maxNamedHeads = 100
	// slowRead is how long a read holds up the next, which may reach a sounder etcd member.
	slowRead = 100 * time.Millisecond
)

// sharedReads lets any number of callers share a linearizable read of heads. A caller
// only joins a read that has yet to begin, so it sees all that was committed before it asked.
type sharedReads struct {
	mu            sync.Mutex
	next, current *sharedRead
}

type sharedRead struct {
	names map[string]bool
	// heads and err are set once done is closed.
	heads heads
	err   error
	done  chan struct{}
}

// readHead gives heads that include the ring's, if it has one. Callers share them.
func (s *Store) readHead(ctx context.Context, name string) (heads, error) {
	read := s.joinRead(name)
	if read == nil {
		return heads{}, errClosed
	}
	select {
	case <-read.done:
		return read.heads, read.err
	case <-ctx.Done():
		return heads{}, etcdError(ctx.Err())
	}
}

func (s *Store) joinRead(name string) *sharedRead {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.ctx.Err() != nil {
		return nil
	}
	s.reads.mu.Lock()
	defer s.reads.mu.Unlock()
	if s.reads.next == nil {
		read, previous := &sharedRead{names: map[string]bool{}, done: make(chan struct{})}, s.reads.current
		s.reads.next = read
		s.work.Go(func() { s.runRead(read, previous) })
	}
	s.reads.next.names[name] = true
	return s.reads.next
}

func (s *Store) runRead(read, previous *sharedRead) {
	defer close(read.done)
	if previous != nil {
		select {
		case <-previous.done:
		case <-time.After(slowRead):
		}
	}
	s.reads.mu.Lock()
	s.reads.current, s.reads.next = read, nil
	s.reads.mu.Unlock()
	if len(read.names) > maxNamedHeads {
		read.heads, read.err = s.readHeads(s.ctx, callTimeout)
		return
	}
	var gets []clientv3.Op
	for name := range read.names {
		gets = append(gets, clientv3.OpGet(s.keys.head(name)))
	}
	read.heads, read.err = s.readHeadsBy(s.ctx, callTimeout, gets...)
}

// reloadOnce reloads a ring, unless a reload or commit that began after asked has done so
// meanwhile. On a busy ring, each of a crowd would otherwise read it again under the writer's lock.
func (s *Store) reloadOnce(ctx context.Context, name string, seen ring.Stamp, asked time.Time) error {
	return s.locked(ctx, name, func(t *tracked) error {
		if at := t.confirmed.at.Load(); at != nil && at.After(asked) && s.covers(name, seen) {
			return nil
		}
		return s.reloadLocked(ctx, t, seen)
	})
}

// covers is false if a client has seen a version of this store that memory has not reached.
func (s *Store) covers(name string, seen ring.Stamp) bool {
	return seen.StoreID != s.ID() || s.stateOf(name).stamp().Covers(seen)
}
