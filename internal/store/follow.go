package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/ringward/ringward/internal/ring"
)

const (
	pollInterval = time.Second
	// pollTimeout is short so that one silent etcd member does not make memory stale.
	pollTimeout = 1200 * time.Millisecond
)

// follow keeps memory current. Only the poll proves anything: an etcd watch says
// nothing when quorum is lost or the store is restored. The watch makes it prompt.
func (s *Store) follow() {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var watching *headWatch
	defer func() { watching.stop() }()
	var trouble string
	for {
		announced := watching.revision()
		heads, err := s.readHeads(s.ctx, pollTimeout)
		if err == nil {
			// After a restore, the watch would wait for a revision far in the future.
			if watching.ended() || heads.revision < announced {
				watching.stop()
				watching = s.watchHeads(heads.revision + 1)
			}
			watching.advance(heads.revision)
			err = errors.Join(s.reconcile(s.ctx, heads), s.purgeDeleted(s.ctx))
		}
		if s.ctx.Err() != nil {
			return
		}
		trouble = s.report(trouble, err)
		select {
		case <-ticker.C:
		case <-s.ctx.Done():
			return
		}
	}
}

// report logs a poll's outcome if it differs from the last one.
func (s *Store) report(last string, err error) string {
	if err == nil {
		if last != "" {
			s.log.Info("in step with the store again")
		}
		return ""
	}
	if err.Error() != last {
		s.log.Warn("out of step with the store; answering from the last rings", "error", err)
	}
	return err.Error()
}

// heads is every ring's stored head at one moment.
type heads struct {
	byName   map[string]string
	rawMeta  string
	revision int64
	asOf     time.Time
}

func (s *Store) readHeads(ctx context.Context, timeout time.Duration) (heads, error) {
	return s.readHeadsBy(ctx, timeout, clientv3.OpGet(s.keys.heads(), clientv3.WithPrefix()))
}

func (s *Store) readHeadsBy(ctx context.Context, timeout time.Duration, gets ...clientv3.Op) (heads, error) {
	started := time.Now()
	read, err := s.txn(ctx, timeout, nil, append([]clientv3.Op{clientv3.OpGet(s.keys.meta())}, gets...)...)
	if err != nil {
		return heads{}, err
	}
	all := heads{byName: map[string]string{}, rawMeta: read.single(0), revision: read.revision, asOf: started}
	for _, kv := range slices.Concat(read.values[1:]...) {
		all.byName[strings.TrimPrefix(string(kv.Key), s.keys.heads())] = string(kv.Value)
	}
	return all, s.noteMeta(read.single(0), started)
}

// reconcile makes memory at least as new as all.
func (s *Store) reconcile(ctx context.Context, all heads) error {
	s.confirmed.advance(all.asOf)
	for _, t := range s.allTracked() {
		if _, stored := all.byName[t.name]; !stored {
			all.byName[t.name] = ""
		}
	}
	var loads errgroup.Group
	loads.SetLimit(8)
	for name, rawHead := range all.byName {
		if !s.confirm(name, rawHead, all.asOf) {
			loads.Go(func() error { return s.reload(ctx, name, ring.Stamp{}) })
		}
	}
	return loads.Wait()
}

// confirm tells whether memory has this head, and if so marks it current.
func (s *Store) confirm(name, rawHead string, asOf time.Time) bool {
	t := s.find(name)
	if t == nil {
		return rawHead == ""
	}
	if t.state.Load().rawHead != rawHead {
		return false
	}
	t.confirmed.advance(asOf)
	return true
}
