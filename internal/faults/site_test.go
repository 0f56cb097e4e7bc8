//go:build linux

package faults

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/pause"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/member"
)

const (
	registersRing = "registers"
	// membersRing also has a static node, so that a lookup has an answer while all members are down.
	membersRing = "members"
	lookupPause = 5 * time.Millisecond
)

var ringNames = []string{registersRing, membersRing}

// site is a service that uses Ringward: one client, which caches both rings, and one member.
type site struct {
	client  *client.Client
	rings   map[string]*client.Ring
	member  *member.Member
	witness *witness
	// renewed is when the latest renewal that a leader acknowledged was sent.
	renewed atomic.Pointer[time.Time]
}

func createRings(t *testing.T, servers string) {
	c, err := client.New(servers)
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	for name, count := range map[string]int{registersRing: registerCount, membersRing: 1} {
		request := &pb.ApplyRingRequest{Ring: name, Settings: &pb.Settings{Shards: new(uint32(1024)), Replicas: new(uint32(2))}}
		for i := range count {
			request.Nodes = append(request.Nodes, client.Node{ID: strconv.Itoa(i), Address: "v0:1"}.Proto())
		}
		require.NoError(t, persist(t.Context(), tryTimeout, func(ctx context.Context) error {
			_, err := c.API().ApplyRing(ctx, request)
			return err
		}))
	}
}

func startSite(t *testing.T, name, servers string, witness *witness) *site {
	file, err := os.Create(filepath.Join(t.ArtifactDir(), name+".log"))
	require.NoError(t, err)
	log, s := slog.New(slog.NewTextHandler(file, nil)), &site{rings: map[string]*client.Ring{}, witness: witness}
	s.client, err = client.New(servers, client.WithLogger(log), client.WithDialOptions(grpc.WithChainUnaryInterceptor(s.noteRenewal)))
	require.NoError(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() {
		running.Wait()
		assert.NoError(t, s.client.Close())
		assert.NoError(t, file.Close())
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	// The shortest lease lapses in the most rounds.
	s.member, err = member.Join(ctx, s.client, membersRing, client.Node{ID: name, Address: name + ":1"}, member.WithLease(ring.MinLease), member.WithLogger(log))
	require.NoError(t, err)
	for _, ringName := range ringNames {
		_, err := s.read(ctx, ringName) // so that no coordinator has yet to hear of the ring
		require.NoError(t, err)
		r, err := s.client.Watch(ctx, ringName)
		require.NoError(t, err)
		s.rings[ringName] = r
		running.Go(func() {
			for change := range r.ChangesSince(t.Context(), r.Snapshot()) {
				witness.see(ringName, stampOfView(change.After), change.After.Digest())
				witness.seeStep(ringName, stampOfView(change.Before), stampOfView(change.After))
			}
		})
		running.Go(func() {
			for pause.For(t.Context(), lookupPause) {
				for range 20 {
					node, err := r.Lookup(fmt.Sprint(rand.Uint32()))
					witness.seeLookup(ringName, node, err)
				}
			}
		})
	}
	return s
}

func (s *site) noteRenewal(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	sent := time.Now()
	err := invoke(ctx, method, request, reply, conn, options...)
	if err == nil && method == pb.CoordinatorService_RenewLease_FullMethodName {
		s.renewed.Store(&sent)
	}
	return err
}

func (s *site) read(ctx context.Context, name string) (*pb.Ring, error) {
	response, err := s.client.API().GetRing(ctx, &pb.GetRingRequest{Ring: name, Read: &pb.ReadOptions{Linearizable: true}})
	if err == nil {
		s.witness.see(name, stampOf(response.GetRing()), response.GetRing().GetDigest())
	}
	return response.GetRing(), err
}

func (s *site) update(ctx context.Context, request *pb.UpdateNodeRequest) (*pb.ChangeResult, error) {
	response, err := s.client.API().UpdateNode(ctx, request)
	result := response.GetResult()
	if err == nil {
		s.witness.see(request.GetRing(), stampOf(result.GetStamp()), result.GetStamp().GetDigest())
	}
	return result, err
}

// stamped is a pb.Stamp or a pb.Ring.
type stamped interface {
	GetEpoch() uint64
	GetVersion() uint64
}

func stampOf(s stamped) stamp { return stamp{s.GetEpoch(), s.GetVersion()} }

func stampOfView(v *client.View) stamp { return stamp{v.Epoch(), v.Version()} }

func contentsOf(r *pb.Ring) contents {
	c := contents{stamp: stampOf(r)}
	for _, node := range r.GetNodes() {
		register, _ := strconv.Atoi(node.GetId()) // createRings made the ids
		c.values[register] = node.GetAddress()
	}
	return c
}
