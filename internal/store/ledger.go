package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"
	clientv3 "go.etcd.io/etcd/client/v3"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// ledger knows the request ids that a ring has committed, and the processes that it has evicted.
type ledger struct {
	// It covers the commits from version oldest to through.
	oldest  uint64
	through ring.Stamp

	receipts map[string]receipt
	// spent and forgottenUntil are as in storepb.Spent.
	spent          map[uint64]struct{}
	forgottenUntil time.Time
}

type receipt struct {
	fingerprint uint64
	commit      *storepb.Commit
}

// ledgerFor brings the ring's ledger up to the commit's base. Coordinators that
// never write to a ring never load its ledger.
func (s *Store) ledgerFor(ctx context.Context, c *commit) (*ledger, error) {
	t := s.find(c.name)
	if t == nil || c.base.head == nil {
		return &ledger{}, nil
	}
	stamp, oldest := c.base.stamp(), c.base.head.GetSegments()[0].GetVersion()
	l := &t.ledger
	afresh := l.oldest != oldest || l.through.Epoch != stamp.Epoch || !stamp.Covers(l.through)
	if !afresh && l.through == stamp {
		return l, nil
	}
	ops := []clientv3.Op{s.keys.commits(c.name).get(l.through.Version+1, stamp.Version+1)}
	if afresh {
		ops = []clientv3.Op{s.keys.commits(c.name).get(oldest, stamp.Version+1), s.keys.spent(c.name).getAll()}
	}
	read, err := s.txn(ctx, callTimeout, c.guards, ops...)
	if err != nil {
		return nil, err
	}
	commits, err := decodeAll[storepb.Commit](read.values[0])
	if afresh {
		spent, spentErr := decodeAll[storepb.Spent](read.values[1])
		err = errors.Join(err, spentErr)
		*l = newLedger(oldest, spent)
	}
	if err != nil {
		*l = ledger{}
		return nil, err
	}
	for _, commit := range commits {
		l.add(commit)
	}
	return l, nil
}

func newLedger(oldest uint64, spent []*storepb.Spent) ledger {
	l := ledger{oldest: oldest, receipts: map[string]receipt{}, spent: map[uint64]struct{}{}, forgottenUntil: time.Unix(0, 0)}
	for _, page := range spent {
		l.forgottenUntil = page.GetForgottenUntil().AsTime()
		for _, batch := range page.GetBatches() {
			for _, hash := range batch.GetIdHashes() {
				l.spent[hash] = struct{}{}
			}
		}
	}
	return l
}

// add takes in the commit after l.through.
func (l *ledger) add(commit *storepb.Commit) {
	if l.receipts == nil {
		return
	}
	l.through = ring.StampOf(commit.GetStamp())
	for _, process := range commit.GetEvicted() {
		l.spent[process] = struct{}{}
	}
	for _, request := range commit.GetRequests() {
		if request.GetId() != "" {
			l.receipts[request.GetId()] = receipt{request.GetFingerprint(), commit}
		}
	}
}

func (l *ledger) evicted(process uint64) bool {
	_, spent := l.spent[process]
	return spent
}

// recall gives the zero outcome unless r was, or may have been, committed before.
func (l *ledger) recall(r *request) outcome {
	id := r.id()
	if id == "" {
		return outcome{}
	}
	if earlier, ok := l.receipts[id]; ok {
		if earlier.fingerprint != r.Fingerprint {
			return outcome{err: ring.Errorf(pb.Reason_REASON_INVALID, "request id %q was used for a different change; give each change its own", r.Options.GetRequestId())}
		}
		c := earlier.commit
		return outcome{result: &pb.ChangeResult{
			Ring: r.Ring, PreviousVersion: c.GetPreviousVersion(), Stamp: c.GetStamp(),
			Changed: true, Replayed: true, RequestCount: uint32(len(c.GetRequests())), Plan: c.GetPlan(),
		}}
	}
	if _, spent := l.spent[xxh3.HashString(id)]; spent || issuedBy(r.Options.GetRequestId(), l.forgottenUntil) {
		return outcome{err: ring.Errorf(pb.Reason_REASON_OUTCOME_UNKNOWN,
			"outcome unknown: request %q is older than the kept history of ring %q; check the ring, and send the change anew if it is still needed", r.Options.GetRequestId(), r.Ring)}
	}
	return outcome{}
}

// issuedBy tells whether id is a version 7 UUID made no later than deadline.
func issuedBy(id string, deadline time.Time) bool {
	parsed, err := uuid.Parse(id)
	return err == nil && parsed.Version() == 7 && !time.Unix(parsed.Time().UnixTime()).After(deadline)
}
