package server

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
)

// peers holds the connections to other coordinators.
type peers struct {
	// key is nil on a coordinator with neither TLS nor an access file.
	key *access.PeerKey

	// traced is set before any other coordinator is listed.
	traced grpc.DialOption

	mu sync.Mutex
	// A coordinator that restarts is another peer: its old connection may be backing off.
	open map[peerID]*grpc.ClientConn
}

type peerID struct {
	address string
	started time.Time
}

func idOf(c *pb.Coordinator) peerID { return peerID{c.GetAddress(), c.GetStarted().AsTime()} }

// dial gives the connection to one of the listed coordinators, and closes those to any others.
func (p *peers) dial(target *pb.Coordinator, listed []*pb.Coordinator) (pb.CoordinatorServiceClient, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn := p.open[idOf(target)]
	if conn == nil {
		p.closeAllBut(listed)
		reconnect := backoff.DefaultConfig
		reconnect.BaseDelay, reconnect.MaxDelay = 50*time.Millisecond, 250*time.Millisecond
		var err error
		conn, err = grpc.NewClient(target.GetAddress(),
			grpc.WithTransportCredentials(p.transportTo(target)), grpc.WithChainUnaryInterceptor(relayCaller), grpc.WithDisableServiceConfig(), p.traced,
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 2 * time.Second}),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 2 * time.Second}))
		if err != nil {
			return nil, err
		}
		if p.open == nil {
			p.open = map[peerID]*grpc.ClientConn{}
		}
		p.open[idOf(target)] = conn
	}
	return pb.NewCoordinatorServiceClient(conn), nil
}

// transportTo is in clear only while one of the two has yet to be secured. No credential goes over it.
func (p *peers) transportTo(target *pb.Coordinator) credentials.TransportCredentials {
	if p.key == nil || len(target.GetPublicKey()) == 0 {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(p.key.ClientConfig(target.GetPublicKey()))
}

// These say for whom a coordinator calls, and with which role in the call's ring.
const identityHeader, roleHeader = "ringward-identity-bin", "ringward-role"

// relayCaller passes on who asked. A call that names no ring is the coordinator's own.
func relayCaller(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	identity, role := "", access.Admin
	if named, ok := request.(ringRequest); ok {
		caller := access.CallerOf(ctx)
		identity, role = caller.Identity, caller.Role(ringName(named.GetRing()))
	}
	return invoke(metadata.AppendToOutgoingContext(ctx, identityHeader, identity, roleHeader, string(role)), method, request, reply, conn, options...)
}

// A coordinator that has just started is in the next roster.
var errUnlisted = ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the caller's key is not that of a coordinator listed in etcd")

// relayedCaller believes whoever could publish its key in etcd.
func relayedCaller(key []byte, header metadata.MD, listed []*pb.Coordinator) (*access.Caller, error) {
	identity, role := header[identityHeader], header[roleHeader]
	if len(identity) != 1 || len(role) != 1 || !slices.ContainsFunc(listed, func(c *pb.Coordinator) bool { return bytes.Equal(c.GetPublicKey(), key) }) {
		return nil, errUnlisted
	}
	return access.Relayed(identity[0], access.Role(role[0])), nil
}

func (p *peers) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeAllBut(nil)
}

func (p *peers) closeAllBut(listed []*pb.Coordinator) {
	for id, conn := range p.open {
		if !slices.ContainsFunc(listed, func(c *pb.Coordinator) bool { return idOf(c) == id }) {
			_ = conn.Close() // only a second Close fails
			delete(p.open, id)
		}
	}
}
