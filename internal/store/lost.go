package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/storepb"
)

// A store is lost when etcd no longer has it, and no operator has given it up. The rings in
// coordinators' memory may be its last copy, so two things guard them. Each candidacy names
// the store that its coordinator holds, and no plain change starts a store while one is lost.
// And should one start before a holder is back in etcd, that holder does not follow it.

// maxReplaced bounds Meta. A coordinator that missed more stores than this needs a restart.
const maxReplaced = 16

var errWiped = ring.Errorf(pb.Reason_REASON_WRONG_STORE,
	"the store is empty, as etcd was wiped or replaced, though it held rings; "+wipeAdvice)

var errWipedNeedsForce = ring.Errorf(pb.Reason_REASON_NEEDS_FORCE,
	"etcd was wiped or replaced, and this change would start a new store and drop the rings that are still served; "+wipeAdvice+", or use --force to start anew")

var errHeldElsewhere = ring.Errorf(pb.Reason_REASON_STORE_LOST,
	`etcd was wiped or replaced, and this coordinator has none of the rings; ask one that "status" names`)

const wipeAdvice = `bring them back with "restore", from "backup --from-memory" on a coordinator that "status" names`

const wipeWarning = "etcd was wiped, and this change starts a new store: the rings that coordinators still serve are dropped, " +
	"and clients that hold one keep it until they restart"

// refusedAfterWipe blames the wipe for every outcome of a batch that changed nothing.
func refusedAfterWipe(outcomes []outcome) []outcome {
	for i, o := range outcomes {
		if !errors.Is(o.err, errWipedNeedsForce) {
			outcomes[i] = outcome{err: errWiped}
		}
	}
	return outcomes
}

// accountsFor tells whether the rings of a store may give way to what m describes.
func accountsFor(m *storepb.Meta, id string) bool {
	return id == "" || id == m.GetStoreId() || slices.Contains(m.GetReplaces(), id)
}

// lostAmong gives, sorted, those of the stores that m does not account for.
func lostAmong(m *storepb.Meta, ids ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return accountsFor(m, id) }))))
}

// replacing is Meta.replaces for the store with this id, put in the place of old and of the lost ones.
func replacing(id string, old *storepb.Meta, lost []string) []string {
	ids := slices.DeleteFunc(slices.Concat(old.GetReplaces(), []string{old.GetStoreId()}, lost), func(other string) bool { return other == "" || other == id })
	return ids[max(0, len(ids)-maxReplaced):]
}

func (m *meta) allLost() []string {
	return lostAmong(m.Meta, append([]string{m.lost}, m.lostElsewhere...)...)
}

// wiped tells whether a commit would start a store in the place of a lost one.
func (m *meta) wiped() bool { return m.raw == "" && len(m.allLost()) > 0 }

// refusal says why memory does not follow etcd, if it does not.
func (m *meta) refusal() error {
	switch {
	case m.lost == "":
		return nil
	case m.GetStoreId() == "":
		return errWiped
	}
	return ring.Errorf(pb.Reason_REASON_WRONG_STORE, `etcd was wiped or replaced, and now has store %q; this coordinator keeps the rings of store %q, `+
		`which may be their last copy; bring them back with "backup --from-memory" and "restore --force", or restart it to drop them`, m.GetStoreId(), m.lost)
}

// checkNotWiped keeps a coordinator that started after a wipe from saying that the rings do not exist.
func (s *Store) checkNotWiped() error {
	if s.meta.Load().wiped() {
		return errWiped
	}
	return nil
}

// ReferToHolders takes Sync's error for a read that memory may answer. If only another
// coordinator's memory can, it gives an error on which clients try the next.
func (s *Store) ReferToHolders(err error) error {
	if errors.Is(err, errWiped) && s.HeldID() == "" {
		return errHeldElsewhere
	}
	return err
}

// held is the store whose rings are in memory, if any are.
func (s *Store) held(m *meta) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, t := range s.rings {
		if t.state.Load().ring != nil {
			return cmp.Or(m.lost, m.GetStoreId())
		}
	}
	return ""
}

// HeldID is the store whose rings this coordinator serves; empty if it has none.
func (s *Store) HeldID() string { return s.held(s.meta.Load()) }

// Lost lists the stores that etcd has lost, and whose rings this or another coordinator holds.
func (s *Store) Lost() []string { return s.meta.Load().allLost() }

// lossBy says why r may destroy the last copy of something in a lost store; empty if it does not.
func (s *Store) lossBy(r Restoration, lost string) string {
	switch {
	case lost != r.Header.GetStoreId():
		return fmt.Sprintf("is of store %q", r.Header.GetStoreId())
	case lost != s.HeldID() && !r.Header.GetFromMemory():
		return "may be older, which only they can tell"
	}
	for _, held := range s.Rings() {
		if saved := r.Rings[held.Name()]; held.Stamp().StoreID == lost && (saved == nil || held.Stamp().After(saved.Stamp())) {
			return fmt.Sprintf("lacks version %d of ring %q", held.Stamp().Version, held.Name())
		}
	}
	return ""
}

// noteHolders takes the candidates, and the Meta of the same revision.
func (s *Store) noteHolders(stored *storepb.Meta, candidates []*pb.Coordinator) {
	var ids []string
	for _, c := range candidates {
		ids = append(ids, c.GetStoreId())
	}
	s.metaMu.Lock()
	defer s.metaMu.Unlock()
	next := *s.meta.Load()
	next.lostElsewhere = lostAmong(stored, ids...)
	s.meta.Store(&next)
}
