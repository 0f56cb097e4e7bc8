package store

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/server/v3/embed"
	"google.golang.org/grpc"

	"github.com/ringward/ringward/internal/store/etcdtest"
)

// failingOnce is an etcd that leaves its first transaction to fail.
func failingOnce(t *testing.T, fail func(context.Context) error) *etcdtest.Etcd {
	var failed atomic.Bool
	return etcdtest.Start(t, func(config *embed.Config) {
		config.GRPCAdditionalServerOptions = []grpc.ServerOption{grpc.ChainUnaryInterceptor(
			func(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
				if info.FullMethod == etcdserverpb.KV_Txn_FullMethodName && !failed.Swap(true) {
					return nil, fail(ctx)
				}
				return next(ctx, request)
			})}
	})
}

func TestAStartOutlastsPassingTrouble(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(context.Context) error{
		"an election":     func(context.Context) error { return rpctypes.ErrGRPCLeaderChanged },
		"a silent member": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.False(t, open(t, on(failingOnce(t, fail))).Age().Stale())
		})
	}
}

func TestAStartDoesNotRepeatWhatEtcdRefuses(t *testing.T) {
	t.Parallel()
	_, err := Open(t.Context(), on(failingOnce(t, func(context.Context) error { return rpctypes.ErrGRPCPermissionDenied })))
	assert.ErrorContains(t, err, "permission denied; check the endpoints")
}
