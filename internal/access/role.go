// Package access says who a caller is and which roles it has, from files that may
// change while the coordinator runs.
package access

import "slices"

// Role is what a principal may do in a ring. Each includes those before it.
type Role string

// The roles.
const (
	Reader Role = "reader"
	Member Role = "member"
	Admin  Role = "admin"
)

// AllRings stands for a ring's name in a role that holds for every ring.
const AllRings = "*"

// Roles lists the roles, the least first.
func Roles() []Role { return []Role{Reader, Member, Admin} }

// rank is 0 for anything that is not a role.
func (r Role) rank() int { return slices.Index(Roles(), r) + 1 }
