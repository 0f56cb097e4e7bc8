package server

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
)

// readableRings lists the rings that the caller may know of.
func (s *Server) readableRings(ctx context.Context) []*ring.Ring {
	caller := access.CallerOf(ctx)
	return slices.DeleteFunc(s.store.Rings(), func(r *ring.Ring) bool { return !caller.Has(access.Reader, r.Name()) })
}

// visibleLoad leaves the text of keys, which may be personal data, to the ring's admins.
func visibleLoad(ctx context.Context, name string, load *pb.Load) *pb.Load {
	if len(load.GetKeys()) == 0 || access.CallerOf(ctx).Has(access.Admin, name) {
		return load
	}
	load = proto.CloneOf(load)
	for _, key := range load.GetKeys() {
		key.Key = ""
	}
	return load
}
