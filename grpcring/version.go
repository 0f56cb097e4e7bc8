package grpcring

import (
	"sync/atomic"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// versionOf names no store, so that it compares with a node's refusal.
func versionOf(view *client.View) ring.Stamp {
	return ring.Stamp{Epoch: view.Epoch(), Version: view.Version()}
}

// routedVersion is the version by which a channel's picker routes.
type routedVersion struct{ atomic.Pointer[announcement] }

type announcement struct {
	version    ring.Stamp
	superseded chan struct{}
}

func (r *routedVersion) announce(v ring.Stamp) {
	if current := r.Load(); current != nil && current.version == v {
		return
	}
	if old := r.Swap(&announcement{v, make(chan struct{})}); old != nil {
		close(old.superseded)
	}
}
