package member

import (
	"context"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// keepRegistered runs apart from keepRenewing, so that a slow commit costs no lease.
func (m *Member) keepRegistered() {
	for m.doubts.wait(m.active) {
		if m.standing.get().leaving {
			m.handOver()
			return
		}
		// It fails only once the member has ended, or begun to leave.
		_ = m.register(m.active, curable, false)
	}
}

// register brings the ring in line with the stance. Once the member is leaving, it
// fails unless it is forLeave.
func (m *Member) register(ctx context.Context, waitOut func(error) bool, forLeave bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.active, cancel)()
	err := m.retry(ctx, m.commitTimeouts(), waitOut, func(ctx context.Context) error { return m.registerOnce(ctx, forLeave) })
	switch {
	case m.active.Err() != nil:
		return context.Cause(m.active)
	case m.standing.get().leaving && !forLeave:
		return ErrLeft
	}
	return err
}

func (m *Member) registerOnce(ctx context.Context, forLeave bool) error {
	if err := m.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.turn.Release(1)
	sent := m.standing.registering()
	if sent.agreed || sent.leaving && !forLeave || m.active.Err() != nil {
		return nil
	}
	response, err := m.client.API().RegisterMember(ctx, &pb.RegisterMemberRequest{
		Ring: m.ring, Member: m.ref(sent), Node: m.node, Lease: durationpb.New(m.lease), Ephemeral: m.ephemeral, Ready: sent.ready,
		Handler: m.handler != nil, LostData: m.lostData && sent.joined == ring.Stamp{},
	})
	m.noteOutcome(err)
	m.standing.registered(sent, response.GetResult(), err)
	// A registration that took many tries leaves little of the lease to count on.
	if err == nil && m.handler != nil {
		m.renewals.raise()
	}
	if result := response.GetResult(); result.GetChanged() {
		m.log.Info("registered", "ready", sent.ready, "incarnation", sent.incarnation, "version", result.GetStamp().GetVersion())
	}
	return err
}

func (m *Member) deregister(ctx context.Context, keepPlace bool) (ring.Stamp, error) {
	// A SetReady that is being cancelled must not land after this.
	if err := m.turn.Acquire(ctx, 1); err != nil {
		return ring.Stamp{}, err
	}
	defer m.turn.Release(1)
	response, err := m.client.API().DeregisterMember(ctx, &pb.DeregisterMemberRequest{Ring: m.ring, Member: m.ref(m.standing.get()), KeepPlace: keepPlace})
	return ring.StampOf(response.GetResult().GetStamp()), err
}

func (m *Member) ref(c stance) *pb.MemberRef {
	return &pb.MemberRef{Id: m.self.id, Incarnation: &pb.Incarnation{Process: m.self.process, Number: c.incarnation}, StoreId: c.joined.StoreID}
}
