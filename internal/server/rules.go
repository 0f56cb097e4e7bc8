package server

import (
	"fmt"
	"net/http"
	"strings"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/ring"
)

// rule is what a method asks of its caller. Only a role's scope needs a role.
type rule struct {
	scope scope
	role  access.Role
}

type scope int

const (
	// noRule is the scope of a method that is not in the table. It is denied.
	noRule scope = iota
	anyone
	anyCredential
	namedRing
	allRings
)

var (
	ringReader = rule{namedRing, access.Reader}
	ringMember = rule{namedRing, access.Member}
	ringAdmin  = rule{namedRing, access.Admin}
	storeAdmin = rule{allRings, access.Admin}
)

var rules = map[string]rule{
	healthpb.Health_Check_FullMethodName: {scope: anyone},
	healthpb.Health_List_FullMethodName:  {scope: anyone},
	healthpb.Health_Watch_FullMethodName: {scope: anyone},

	pb.CoordinatorService_Simulate_FullMethodName:             {scope: anyCredential},
	pb.CoordinatorService_GetSimulationOptions_FullMethodName: {scope: anyCredential},
	// These two leave out the rings that the caller may not read.
	pb.CoordinatorService_ListRings_FullMethodName: {scope: anyCredential},
	pb.CoordinatorService_GetStatus_FullMethodName: {scope: anyCredential},

	pb.CoordinatorService_Lookup_FullMethodName:          ringReader,
	pb.CoordinatorService_LookupBatch_FullMethodName:     ringReader,
	pb.CoordinatorService_GetShuffleShard_FullMethodName: ringReader,
	pb.CoordinatorService_GetRing_FullMethodName:         ringReader,
	pb.CoordinatorService_GetLayout_FullMethodName:       ringReader,
	pb.CoordinatorService_GetHistory_FullMethodName:      ringReader,
	pb.CoordinatorService_DiffRing_FullMethodName:        ringReader,
	pb.CoordinatorService_GetLoad_FullMethodName:         ringReader,
	pb.CoordinatorService_ListMoves_FullMethodName:       ringReader,
	pb.CoordinatorService_WatchRing_FullMethodName:       ringReader,

	pb.CoordinatorService_RegisterMember_FullMethodName:   ringMember,
	pb.CoordinatorService_RenewLease_FullMethodName:       ringMember,
	pb.CoordinatorService_DeregisterMember_FullMethodName: ringMember,
	pb.CoordinatorService_ReportLoad_FullMethodName:       ringMember,
	pb.CoordinatorService_ConfirmMoves_FullMethodName:     ringMember,
	pb.CoordinatorService_ClaimShards_FullMethodName:      ringMember,

	pb.CoordinatorService_AddNode_FullMethodName:      ringAdmin,
	pb.CoordinatorService_RemoveNode_FullMethodName:   ringAdmin,
	pb.CoordinatorService_UpdateNode_FullMethodName:   ringAdmin,
	pb.CoordinatorService_ReplaceNode_FullMethodName:  ringAdmin,
	pb.CoordinatorService_ApplyRing_FullMethodName:    ringAdmin,
	pb.CoordinatorService_AddPin_FullMethodName:       ringAdmin,
	pb.CoordinatorService_RemovePin_FullMethodName:    ringAdmin,
	pb.CoordinatorService_CreateRing_FullMethodName:   ringAdmin,
	pb.CoordinatorService_DeleteRing_FullMethodName:   ringAdmin,
	pb.CoordinatorService_UpdateRing_FullMethodName:   ringAdmin,
	pb.CoordinatorService_ConvertRing_FullMethodName:  ringAdmin,
	pb.CoordinatorService_RollbackRing_FullMethodName: ringAdmin,
	pb.CoordinatorService_RecoverRing_FullMethodName:  ringAdmin,

	pb.CoordinatorService_Backup_FullMethodName:  storeAdmin,
	pb.CoordinatorService_Restore_FullMethodName: storeAdmin,
}

// httpRule leaves only the probes and the static pages open.
func httpRule(r *http.Request) rule {
	switch {
	case r.URL.Path == "/metrics":
		return rule{allRings, access.Reader}
	case strings.HasPrefix(r.URL.Path, "/v1/") || r.ContentLength != 0:
		return rule{scope: anyCredential}
	default:
		return rule{scope: anyone}
	}
}

type (
	ringRequest   interface{ GetRing() string }
	memberRequest interface{ GetMember() *pb.MemberRef }
)

// check decides by the request alone, so a refusal cannot tell what exists. Whose node
// it is depends on the ring, and is checked with the change. request may be nil unless
// the scope is a named ring.
func (r rule) check(caller *access.Caller, request any) error {
	if relayed, ok := request.(interface{ GetForwarded() bool }); ok && relayed.GetForwarded() && !caller.Peer {
		return forbidden("only a coordinator may set forwarded; leave it out")
	}
	named, hasRing := request.(ringRequest)
	switch {
	case r.scope == anyCredential:
		return nil
	case r.scope == allRings:
		return needRole(caller, r.role, access.AllRings, "this call")
	case r.scope != namedRing || !hasRing:
		return errNoRule
	}
	name := ringName(named.GetRing())
	if err := needRole(caller, r.role, name, "this call"); err != nil || r.role != access.Member {
		return err
	}
	return checkMemberCall(caller, name, request)
}

func checkMemberCall(caller *access.Caller, name string, request any) error {
	own, ok := request.(memberRequest)
	change, isChange := request.(changeRequest)
	switch {
	case !ok:
		return errNoRule
	case !caller.MayName(own.GetMember().GetId()):
		return forbidden(`%q may not speak for node %.64q; use an id that its "nodes" in the access file allow`, caller.Identity, own.GetMember().GetId())
	case own.GetMember().GetIncarnation() == nil:
		return needRole(caller, access.Admin, name, "speaking for a node without its incarnation")
	case isChange && change.GetOptions().GetForce():
		return needRole(caller, access.Admin, name, "force")
	}
	return nil
}

func needRole(caller *access.Caller, role access.Role, name, what string) error {
	if caller.Has(role, name) {
		return nil
	}
	where, has := fmt.Sprintf("ring %.64q", name), "no role"
	if name == access.AllRings {
		where = `all rings ("*")`
	}
	if held := caller.Role(name); held != "" {
		has = "only " + string(held)
	}
	return forbidden("%s needs the role %s on %s, where %q has %s; use another credential, or grant it in the access file", what, role, where, caller.Identity, has)
}

var errNoRule = forbidden("no role allows this method")

func forbidden(format string, args ...any) error {
	return ring.Errorf(pb.Reason_REASON_FORBIDDEN, format, args...)
}
