package member_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/member"
)

func TestAMemberOutlastsARevocation(t *testing.T) {
	t.Parallel()
	token := access.NewToken()
	holder := coordinatortest.Holder("nodes", token, access.Member, "default")
	security := coordinatortest.NewSecurity(t, holder)
	c := cluster{Coordinator: security.Embedded(t), t: t}
	connect := func(options ...client.Option) *client.Client {
		connected := coordinatortest.Client(t, c.Addr, options...)
		return connected
	}
	trust := client.WithCAFile(security.CA.CertFile)
	for want, via := range map[error]*client.Client{client.ErrUnauthenticated: connect(trust), client.ErrTLS: connect()} {
		_, err := member.Join(within(t, patience), via, "", client.Node{ID: "a"})
		require.ErrorIs(t, err, want)
		require.NotErrorIs(t, err, context.DeadlineExceeded)
	}

	m := c.joinVia(connect(trust, client.WithToken(token)), "a", member.WithLease(2*time.Second))
	security.SetPrincipals(t)
	eventually(t, func(t *assert.CollectT) { assert.ErrorIs(t, m.Trouble(), client.ErrUnauthenticated) })
	eventually(t, func(t *assert.CollectT) { assert.EqualValues(t, 1, c.ring().GetDownCount()) })
	require.NoError(t, m.Err())

	security.SetPrincipals(t, holder)
	eventually(t, func(t *assert.CollectT) {
		assert.Zero(t, c.ring().GetDownCount())
		assert.NoError(t, m.Trouble())
	})
}

func TestJoinWaitsOutOverload(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	var tries atomic.Int32
	c.joinVia(c.connect(c.Addr, onCall(func(_ context.Context, _ *pb.RegisterMemberRequest, send func() error) error {
		if tries.Add(1) <= 3 {
			return ring.Errorf(pb.Reason_REASON_OVERLOADED, "too much work")
		}
		return send()
	})), "a")
	assert.EqualValues(t, 1, c.ring().GetNodeCount())
}
