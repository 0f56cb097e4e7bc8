// Package compat checks Ringward's schemes against the software that they match.
//
// Its own tests drive programs from Debian's packages; those in bench/ use it to
// drive Go modules. Only tests import it.
package compat

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/coordinatortest"
)

// Rig is a real coordinator and a client of it, so that a scheme is tested with
// all that lies between an operator's change and a caller's lookup.
type Rig struct {
	*coordinatortest.Coordinator
	client *client.Client
	rings  int
}

// NewRig starts a rig that lasts as long as the test.
func NewRig(t *testing.T) *Rig {
	t.Helper()
	coordinator := coordinatortest.Embedded(t)
	c := coordinatortest.Client(t, coordinator.Addr)
	return &Rig{Coordinator: coordinator, client: c}
}

// NewName gives a ring name that the rig has not given before.
func (r *Rig) NewName() string {
	r.rings++
	return fmt.Sprint("ring-", r.rings)
}

// Apply makes a new ring, and gives the client's view of it.
func (r *Rig) Apply(t *testing.T, settings *pb.Settings, nodes []*pb.Node) *client.View {
	t.Helper()
	name := r.NewName()
	_, err := r.API.ApplyRing(t.Context(), &pb.ApplyRingRequest{Ring: name, Settings: settings, Nodes: nodes})
	require.NoError(t, err)
	return r.View(t, name)
}

// View gives the client's view of a ring's current version.
func (r *Rig) View(t *testing.T, name string) *client.View {
	t.Helper()
	ring, err := r.client.Watch(t.Context(), name)
	require.NoError(t, err)
	require.NoError(t, ring.Close())
	return ring.Snapshot()
}
