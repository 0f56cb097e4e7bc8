package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func measureWritePaths(ctx context.Context, l *lab) (result, error) {
	_, etcd, err := l.startEtcd(ctx)
	if err != nil {
		return result{}, err
	}
	program, err := l.buildCoordinator(ctx)
	if err != nil {
		return result{}, err
	}
	run := func(args ...string) error { return l.runCLI(ctx, program, args...) }
	return l.matrix(ctx, "Changing through gRPC, HTTP and the CLI", 3, func(scene) ([]trial, error) {
		w, err := l.newRingWriter(ctx)
		dryRun := &pb.AddNodeRequest{Node: mixedNode(-1), Options: &pb.ChangeOptions{DryRun: true}}
		return []trial{
			repeated("*etcd put of 1 KB*", l.readTurn, 1, bind(ctx, etcd.Put, &etcdserverpb.PutRequest{Key: []byte("key"), Value: make([]byte, 1000)})),
			repeated("gRPC UpdateNode, an address", l.readTurn, 1, func() error { return w.readdress(ctx) }),
			repeated("gRPC AddNode, dry run", l.readTurn, 1, bind(ctx, l.api.AddNode, dryRun)),
			w.join(ctx, "gRPC AddNode", func(r *pb.AddNodeRequest) error { return bind(ctx, l.api.AddNode, r)() }),
			w.join(ctx, "HTTP AddNode", func(r *pb.AddNodeRequest) error { return w.post("nodes/add", r) }),
			w.join(ctx, "CLI node add", func(r *pb.AddNodeRequest) error {
				n := r.GetNode()
				return run("node", "add", n.GetId(), "--weight", fmt.Sprint(n.GetWeight()), "--zone", n.GetZone(), "--rack", n.GetRack())
			}),
			w.reweigh("gRPC ApplyRing, every weight", func(r *pb.ApplyRingRequest) error { return bind(ctx, l.api.ApplyRing, r)() }),
			w.reweigh("HTTP ApplyRing, every weight", func(r *pb.ApplyRingRequest) error { return w.post("apply", r) }),
			w.reweigh("CLI apply, every weight", func(r *pb.ApplyRingRequest) error {
				file, text := filepath.Join(l.dir, "ring.yaml"), []byte("nodes:\n")
				for _, n := range r.GetNodes() {
					text = fmt.Appendf(text, "  - {id: %s, address: %q, weight: %v, zone: %s, rack: %s}\n", n.GetId(), n.GetAddress(), n.GetWeight(), n.GetZone(), n.GetRack())
				}
				return errors.Join(os.WriteFile(file, text, 0o600), run("apply", "--file", file))
			}),
		}, err
	})
}

// ringWriter changes a scene's ring, and leaves it the nodes that it had.
type ringWriter struct {
	*lab
	nodes   []*pb.Node
	changes int
}

func (l *lab) newRingWriter(ctx context.Context) (*ringWriter, error) {
	described, err := l.api.GetRing(ctx, &pb.GetRingRequest{})
	return &ringWriter{lab: l, nodes: unevenNodes(int(described.GetRing().GetNodeCount()))}, err
}

func (w *ringWriter) post(path string, request proto.Message) error {
	body, err := protojson.Marshal(request)
	return errors.Join(err, fetch(w.webURL+"/v1/rings/"+sceneRing+"/"+path, body))
}

func (w *ringWriter) readdress(ctx context.Context) error {
	w.changes++
	_, err := w.api.UpdateNode(ctx, &pb.UpdateNodeRequest{Id: nodeID(0), Address: new(fmt.Sprint("host-", w.changes)), Options: freshRequest()})
	return err
}

// join times the joining of a new node. Its removal is not timed, and fails unless it joined.
func (w *ringWriter) join(ctx context.Context, name string, add func(*pb.AddNodeRequest) error) trial {
	return trial{name, func() (float64, error) {
		w.changes++
		node, start := mixedNode(len(w.nodes)+w.changes), time.Now()
		err := add(&pb.AddNodeRequest{Node: node, Options: freshRequest()})
		elapsed := time.Since(start)
		leave := &pb.RemoveNodeRequest{Ids: []string{node.GetId()}, Options: &pb.ChangeOptions{Force: true}}
		return float64(elapsed), errors.Join(err, bind(ctx, w.api.RemoveNode, leave)())
	}}
}

// reweigh times a change that gives each node the weight of the next.
func (w *ringWriter) reweigh(name string, apply func(*pb.ApplyRingRequest) error) trial {
	return repeated(name, 0, 1, func() error {
		for i, n := range w.nodes[1:] {
			w.nodes[i].Weight, n.Weight = n.Weight, w.nodes[i].Weight
		}
		return apply(&pb.ApplyRingRequest{Nodes: w.nodes, Options: freshRequest()})
	})
}
