package grpcring_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/grpcring"
	"github.com/ringward/ringward/internal/coordinatortest"
)

func TestTheClientsTokenGoesToNoNode(t *testing.T) {
	t.Parallel()
	security := coordinatortest.NewSecurity(t)
	c := &cluster{t: t, ctx: t.Context(), coordinator: security.Embedded(t)}
	_, err := c.coordinator.API.ApplyRing(c.ctx, &pb.ApplyRingRequest{Ring: ringName, Nodes: nodes("a")})
	require.NoError(t, err)
	c.start("a", grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		assert.Empty(t, metadata.ValueFromIncomingContext(ctx, "authorization"))
		return handle(ctx, request)
	}))
	askWith := func(token string) (string, error) {
		through := coordinatortest.Client(t, c.coordinator.Addr, client.WithCAFile(security.CA.CertFile), client.WithToken(token))
		return c.connectTo(through, ringName).ask(grpcring.WithKey(c.ctx, "k"))
	}

	id, err := askWith(security.AdminToken)
	require.NoError(t, err)
	assert.Equal(t, "a", id)
	_, err = askWith("wrong")
	assert.Equal(t, pb.Reason_REASON_UNAUTHENTICATED, client.ReasonOf(err), err)
}
