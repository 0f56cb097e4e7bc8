package main

import (
	"context"
	"fmt"
	"runtime"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

func measurePropagation(ctx context.Context, l *lab) (result, error) {
	out := result{title: fmt.Sprintf("AddNode on %d nodes, until the last of %d streams has it", l.nodes, l.streams)}
	ctx, endStreams := context.WithCancel(ctx)
	defer endStreams()
	join, leave := step{joins: true, ordinal: l.nodes}, step{ordinal: l.nodes}
	var trials []trial
	for _, open := range []func(context.Context, *lab) (feed, error){ringwardFeed, etcdFeed} {
		f, err := open(ctx, l)
		if err != nil {
			return out, err
		}
		connections, err := l.dialMany(f.address, l.connections)
		if err != nil {
			return out, err
		}
		a, err := gather(ctx, f, connections, l.streams/l.connections)
		if err != nil {
			return out, err
		}
		trials = append(trials, trial{f.name, func() (float64, error) {
			runtime.GC() // neither collects the other's garbage
			took, err := a.announce(ctx, join)
			if err == nil {
				_, err = a.announce(ctx, leave)
			}
			return inMilliseconds(took), err
		}})
	}
	times, err := medians(ctx, l.events, trials...)
	if err != nil {
		return out, err
	}
	out.columns = []column{{"Median time", milliseconds, times}}
	out.verdicts = []verdict{compare("AddNode to the last stream", milliseconds, times[0], times[1]).ratioAtLeast(2)}
	return out, nil
}

func ringwardFeed(ctx context.Context, l *lab) (feed, error) {
	name, err := l.createRing(ctx, &pb.Settings{}, newFleet(l.nodes).nodes())
	return feed{
		name: ringward, address: l.coordinator,
		change: func(s step) (uint64, error) { return l.changeRing(ctx, name, s) },
		subscribe: func(ctx context.Context, connection *grpc.ClientConn) (func() (uint64, error), error) {
			stream, err := pb.NewCoordinatorServiceClient(connection).WatchRing(ctx, &pb.WatchRingRequest{Ring: name})
			// The first heartbeat follows the snapshot.
			for message := (*pb.WatchRingResponse)(nil); err == nil && message.GetHeartbeat() == nil; {
				message, err = stream.Recv()
			}
			return func() (uint64, error) {
				for {
					if message, err := stream.Recv(); message.GetHeartbeat() == nil {
						return message.GetDelta().GetStamp().GetVersion(), err
					}
				}
			}, err
		},
	}, err
}

// etcdFeed keeps the node list as one value.
func etcdFeed(ctx context.Context, l *lab) (feed, error) {
	address, kv, err := l.startEtcd(ctx)
	key := []byte("nodes")
	// Encoding is left out of etcd's time.
	without := ring.Encode(&pb.Ring{Nodes: newFleet(l.nodes).nodes()})
	with := ring.Encode(&pb.Ring{Nodes: newFleet(l.nodes + 1).nodes()})
	return feed{
		name: "etcd put and watch", address: address,
		change: func(s step) (uint64, error) {
			request := &etcdserverpb.PutRequest{Key: key, Value: without}
			if s.joins {
				request.Value = with
			}
			put, err := kv.Put(ctx, request)
			return uint64(put.GetHeader().GetRevision()), err
		},
		subscribe: func(ctx context.Context, connection *grpc.ClientConn) (func() (uint64, error), error) {
			stream, err := etcdserverpb.NewWatchClient(connection).Watch(ctx)
			if err != nil {
				return nil, err
			}
			create := &etcdserverpb.WatchRequest_CreateRequest{CreateRequest: &etcdserverpb.WatchCreateRequest{Key: key}}
			if err := stream.Send(&etcdserverpb.WatchRequest{RequestUnion: create}); err != nil {
				return nil, err
			}
			_, err = stream.Recv() // the watch is created
			return func() (uint64, error) {
				message, err := stream.Recv()
				if len(message.GetEvents()) == 0 {
					return 0, err
				}
				return uint64(message.GetEvents()[0].GetKv().GetModRevision()), nil
			}, err
		},
	}, err
}
