package member

import (
	"fmt"

	"google.golang.org/grpc/status"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// misdirected is the guard's refusal. Nothing was done, so the caller may try again.
type misdirected struct {
	id        string
	shard     int
	asPrimary bool
	stamp     ring.Stamp
}

func (e *misdirected) Error() string {
	role := "a replica"
	if e.asPrimary {
		role = "the primary"
	}
	return fmt.Sprintf("node %q is not serving as %s of shard %d at version %d; look the key up again", e.id, role, e.shard, e.stamp.Version)
}

func (e *misdirected) Is(target error) bool { return target == client.ErrShardMoving }

// GRPCStatus tells the caller which version to catch up with.
func (e *misdirected) GRPCStatus() *status.Status { return ring.Refusal(e.Error(), e.stamp) }
