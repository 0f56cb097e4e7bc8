package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/store/storepb"
)

const (
	// candidacySeconds is how long a dead leader keeps the others waiting.
	candidacySeconds  = 3
	keepAliveInterval = 600 * time.Millisecond
	// RosterInterval is the pace of Campaign's reads, and hurriedInterval their fastest.
	RosterInterval  = 200 * time.Millisecond
	hurriedInterval = 50 * time.Millisecond
)

// Term is one coordinator's unbroken time as leader. The zero Term is none.
type Term struct {
	key     string
	created int64
}

// Roster is who stood for election, by a linearizable read that began at AsOf.
type Roster struct {
	AsOf time.Time
	// Coordinators are oldest first, and the oldest leads.
	Coordinators []*pb.Coordinator
	// Term is zero unless this coordinator leads.
	Term Term
}

// guards hold while no candidate is older than the term's own, and that one stands.
func (t Term) guards(k keys) []clientv3.Cmp {
	if t == (Term{}) {
		return nil
	}
	return []clientv3.Cmp{
		clientv3.Compare(clientv3.CreateRevision(t.key), "=", t.created),
		clientv3.Compare(clientv3.CreateRevision(k.candidates()), ">", t.created-1).WithPrefix(),
	}
}

// Campaign stands for election until ctx ends, and then withdraws. It reports each
// roster that it reads. Reading, unlike a watch, also proves that a leader still leads.
func (s *Store) Campaign(ctx context.Context, self *pb.Coordinator, report func(Roster)) {
	c := candidacy{store: s, self: proto.CloneOf(self)}
	defer c.withdraw(context.WithoutCancel(ctx))
	for {
		due, rested := time.After(RosterInterval), time.After(hurriedInterval)
		// The poll of the heads logs an etcd that is away. One that only refuses writes
		// still tells who leads.
		_ = c.stand(ctx)
		if roster, err := c.readRoster(ctx); err == nil {
			report(roster)
		}
		select {
		case <-due:
		case <-s.hurry:
			<-rested
		case <-ctx.Done():
			return
		}
	}
}

// HurryRoster brings Campaign's next read forward, for a caller that waits for it.
func (s *Store) HurryRoster() {
	select {
	case s.hurry <- struct{}{}:
	default:
	}
}

// candidacy is a key that lives as long as its coordinator keeps a lease alive.
type candidacy struct {
	store *Store
	self  *pb.Coordinator
	// lease is 0 while there is none. listed is set once its key has been written as self is now.
	lease     clientv3.LeaseID
	listed    bool
	keptAlive time.Time
}

func (c *candidacy) key() string { return fmt.Sprintf("%s%x", c.store.keys.candidates(), c.lease) }

func (c *candidacy) stand(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	etcd := c.store.etcd
	if c.lease != 0 && time.Since(c.keptAlive) >= keepAliveInterval {
		switch _, err := etcd.KeepAliveOnce(ctx, c.lease); {
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			c.lease = 0
		case err != nil:
			return err
		}
		c.keptAlive = time.Now()
	}
	if c.lease == 0 {
		granted, err := etcd.Grant(ctx, candidacySeconds)
		if err != nil {
			return err
		}
		c.lease, c.listed, c.keptAlive = granted.ID, false, time.Now()
	}
	held := c.store.HeldID()
	if c.listed && held == c.self.GetStoreId() {
		return nil
	}
	// Writing a key again keeps its place in the election.
	c.self.StoreId = held
	_, err := etcd.Put(ctx, c.key(), encode(c.self), clientv3.WithLease(c.lease))
	c.listed = err == nil
	return err
}

// readCandidates gives them oldest first, with their keys, and notes which stores they hold.
func (s *Store) readCandidates(ctx context.Context, timeout time.Duration) ([]*pb.Coordinator, []*mvccpb.KeyValue, error) {
	read, err := s.txn(ctx, timeout, nil, clientv3.OpGet(s.keys.meta()),
		clientv3.OpGet(s.keys.candidates(), clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend)))
	if err != nil {
		return nil, nil, err
	}
	candidates, err := decodeAll[pb.Coordinator](read.values[1])
	// The poll reports a Meta that does not decode, and the election does without.
	if stored, metaErr := decode[storepb.Meta]([]byte(read.single(0))); err == nil && metaErr == nil {
		s.noteHolders(stored, candidates)
	}
	return candidates, read.values[1], err
}

func (c *candidacy) readRoster(ctx context.Context) (Roster, error) {
	asOf := time.Now()
	candidates, stored, err := c.store.readCandidates(ctx, pollTimeout)
	if err != nil {
		return Roster{}, err
	}
	roster := Roster{AsOf: asOf, Coordinators: candidates}
	c.listed = false
	for i, kv := range stored {
		coordinator := roster.Coordinators[i]
		coordinator.Leader, coordinator.Self = i == 0, string(kv.Key) == c.key()
		c.listed = c.listed || coordinator.GetSelf() && coordinator.GetStoreId() == c.self.GetStoreId()
		if coordinator.GetLeader() && coordinator.GetSelf() {
			roster.Term = Term{c.key(), kv.CreateRevision}
		}
	}
	return roster, nil
}

// withdraw lets the next coordinator lead at once. Failing that, the lease runs out.
func (c *candidacy) withdraw(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*RosterInterval)
	defer cancel()
	if c.lease != 0 {
		_, _ = c.store.etcd.Revoke(ctx, c.lease)
	}
}
