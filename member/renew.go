package member

import (
	"context"
	"math/rand/v2"
	"time"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const renewalsPerLease = 3

func (m *Member) keepRenewing() {
	interval := m.lease / renewalsPerLease
	// Members that start together must not renew together.
	for pause := rand.N(interval); m.awaitRenewal(pause); {
		var sent time.Time
		_ = m.retry(m.active, m.renewalTimeouts(), curable, func(ctx context.Context) error { // it fails only once the member has ended
			sent = time.Now()
			return m.renewOnce(ctx)
		})
		pause = interval - time.Since(sent)
	}
}

// awaitRenewal tells whether the member is still active when the next renewal is due.
func (m *Member) awaitRenewal(pause time.Duration) bool {
	ctx, cancel := context.WithTimeout(m.active, pause)
	defer cancel()
	m.renewals.wait(ctx)
	return m.active.Err() == nil
}

func (m *Member) renewOnce(ctx context.Context) error {
	sent := m.standing.get()
	if !sent.leased {
		return nil
	}
	request := &pb.RenewLeaseRequest{Ring: m.ring, Member: m.ref(sent)}
	if m.watch != nil {
		request.Have = ring.HeldBy(m.watch.Snapshot()).Stamp().Proto()
	}
	asked := now()
	response, err := m.client.API().RenewLease(ctx, request)
	m.noteOutcome(err)
	if leaseEnded(err) {
		m.log.Warn("the lease has ended", "incarnation", sent.incarnation)
	}
	if m.standing.renewed(sent, asked, response.GetReady(), err) {
		m.doubts.raise()
		return nil
	}
	return err
}
