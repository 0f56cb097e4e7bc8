package server

import (
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// peers holds the connections to other coordinators.
type peers struct {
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
			grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDisableServiceConfig(), p.traced,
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
