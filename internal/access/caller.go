package access

import (
	"context"
	"regexp"

	"github.com/ringward/ringward/internal/ring"
)

// Caller is whom a credential stands for. It never changes.
type Caller struct {
	// Identity is the principal's name, followed by ":" and the certificate's own name
	// where a pattern matched that. It is empty without access control.
	Identity string
	// Peer is set if the call comes from another coordinator.
	Peer bool

	roles map[string]Role
	// nodes is nil if any id will do.
	nodes *regexp.Regexp
}

var unrestricted = &Caller{roles: map[string]Role{AllRings: Admin}}

// Relayed is a caller for whose role, in the ring of one call, a coordinator vouches.
func Relayed(identity string, role Role) *Caller {
	return &Caller{Identity: identity, Peer: true, roles: map[string]Role{AllRings: role}}
}

// Role is the greater of the caller's roles on a ring and on all rings, or empty.
func (c *Caller) Role(name string) Role {
	own, general := c.roles[name], c.roles[AllRings]
	if own.rank() > general.rank() {
		return own
	}
	return general
}

// Has tells whether the caller has at least a role on a ring, or on AllRings.
func (c *Caller) Has(role Role, name string) bool { return c.Role(name).rank() >= role.rank() }

// MayName tells whether the caller's list of nodes, if it has one, allows an id.
func (c *Caller) MayName(id string) bool { return c.nodes == nil || c.nodes.MatchString(id) }

// Actor is the caller as it speaks for members of a ring.
func (c *Caller) Actor(name string) ring.Actor {
	return ring.Actor{Identity: c.Identity, Confined: !c.Has(Admin, name)}
}

type callerKey struct{}

// NewContext notes who makes a call.
func NewContext(ctx context.Context, caller *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf gives who makes a call. One that was never checked may do anything: either
// there is no access file, or the coordinator's own process makes it.
func CallerOf(ctx context.Context) *Caller {
	if caller, ok := ctx.Value(callerKey{}).(*Caller); ok {
		return caller
	}
	return unrestricted
}
