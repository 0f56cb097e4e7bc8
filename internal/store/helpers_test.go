package store

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/store/etcdtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	patience = 30 * time.Second
	tick     = 5 * time.Millisecond
)

// opened is a store that may be closed before its test ends.
type opened struct {
	*Store
	t     *testing.T
	close func()
}

func open(t *testing.T, config Config) opened {
	t.Helper()
	s, err := Open(t.Context(), config)
	require.NoError(t, err)
	o := opened{s, t, sync.OnceFunc(func() { assert.NoError(t, s.Close()) })}
	t.Cleanup(o.close)
	return o
}

func on(etcd *etcdtest.Etcd, lower ...func(*limits)) Config {
	config := Config{Endpoints: []string{etcd.Endpoint}, limits: defaultLimits}
	for _, f := range lower {
		f(&config.limits)
	}
	return config
}

// put adds a node to a small ring, which it creates if need be.
func put(name, id string) Change {
	return Change{Ring: name, Fingerprint: xxh3.HashString(id), Edit: func(d *ring.Draft) error {
		return d.Apply(&pb.ApplyRingRequest{Settings: &pb.Settings{Shards: new(uint32(256))}, Nodes: []*pb.Node{{Id: id}}})
	}}
}

func drop(name, id string) Change {
	return Change{Ring: name, Edit: func(d *ring.Draft) error { return d.RemoveNodes([]string{id}, true) }}
}

func deleteRing(name string) Change {
	return Change{Ring: name, Alone: true, Edit: func(d *ring.Draft) error { return d.Delete(time.Now(), true) }}
}

func (c Change) withID(id string) Change {
	c.Options = &pb.ChangeOptions{RequestId: id}
	return c
}

// try retries, as clients do, while etcd is coming back.
func (s opened) try(change Change) (result *pb.ChangeResult, err error) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		result, err = s.Update(s.t.Context(), change)
		return status.Code(err) != codes.Unavailable
	}, patience, time.Microsecond)
	return result, err
}

func (s opened) must(change Change) *pb.ChangeResult {
	s.t.Helper()
	result, err := s.try(change)
	require.NoError(s.t, err)
	return result
}

func (s opened) refuses(change Change, reason pb.Reason) {
	s.t.Helper()
	_, err := s.try(change)
	require.Equal(s.t, reason, ring.ReasonOf(err), "%v", err)
}

func (s opened) latest(name string) *ring.Ring {
	s.t.Helper()
	r, _, err := s.Read(s.t.Context(), name, &pb.ReadOptions{Linearizable: true})
	require.NoError(s.t, err)
	return r
}

// await waits for memory alone to reach a result.
func (s opened) await(result *pb.ChangeResult) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return s.stateOf(result.GetRing()).stamp() == ring.StampOf(result.GetStamp()) }, patience, tick)
}

func (s opened) keysUnder(prefix string) (keys []string) {
	s.t.Helper()
	response, err := s.etcd.Get(s.t.Context(), prefix, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	require.NoError(s.t, err)
	for _, kv := range response.Kvs {
		keys = append(keys, strings.TrimPrefix(string(kv.Key), prefix))
	}
	return keys
}

func ids(r *ring.Ring) (ids []string) {
	for _, node := range r.Nodes() {
		ids = append(ids, node.GetId())
	}
	return ids
}

func numbered(i int) string { return fmt.Sprint("n", i) }
