//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

type kind string

const (
	killCoordinator  kind = "kill -9 of a coordinator"
	killEtcd         kind = "kill -9 of an etcd member"
	pauseCoordinator kind = "pause of a coordinator"
	pauseEtcd        kind = "pause of an etcd member"
	cutClients       kind = "partition of clients from coordinators"
	cutStore         kind = "partition of coordinators from etcd"
	cutPeers         kind = "partition between etcd members"
	dropToClients    kind = "dropped replies to clients"
	dropFromStore    kind = "dropped replies from etcd"
	compaction       kind = "compaction"
	fullQuota        kind = "full quota"
	restore          kind = "restore of an etcd snapshot"
	wipe             kind = "wipe, then coordinator restore"
)

var (
	common = []kind{killCoordinator, killEtcd, pauseCoordinator, pauseEtcd, cutClients, cutStore, cutPeers, dropToClients, dropFromStore, compaction}
	// A round has at most one of these, as its first fault.
	grave    = []kind{fullQuota, restore, wipe}
	allKinds = slices.Concat(common, grave)
)

// link is a place in a mesh.
type link struct{ from, to int }

// fault lasts from one time in its round until another.
type fault struct {
	kind kind
	// A fault strikes either one process or some links.
	target      int
	links       []link
	from, until time.Duration
}

func (f fault) String() string {
	where := fmt.Sprint(f.target)
	if f.links != nil {
		where = fmt.Sprint(f.links)
	}
	return fmt.Sprintf("%v to %v: %s %s", f.from, f.until, f.kind, where)
}

// claims names what no other fault of the round may strike, so that each has an effect of its own.
func (f fault) claims() (claims []string) {
	claim := func(what string, which ...int) { claims = append(claims, fmt.Sprint(what, which)) }
	switch f.kind {
	case killCoordinator, pauseCoordinator:
		claim("coordinator", f.target)
	case killEtcd, pauseEtcd:
		claim("etcd", f.target)
	case restore, wipe:
		for i := range size {
			claim("etcd", i)
		}
	}
	meshes := map[kind]string{cutClients: "front", dropToClients: "front", cutStore: "back", dropFromStore: "back", cutPeers: "peers"}
	for _, l := range f.links {
		claim(meshes[f.kind], l.from, l.to)
	}
	return claims
}

// planRound depends on nothing but its arguments. stream tells apart campaigns with one seed.
func planRound(seed uint64, stream, round int) (faults []fault) {
	random := rand.New(rand.NewPCG(seed, uint64(stream)<<32|uint64(round)))
	between := func(least, most time.Duration) time.Duration {
		return (least + time.Duration(random.Int64N(int64(most-least)))).Truncate(time.Millisecond)
	}
	length := between(time.Second, 3*time.Second)
	if round >= len(grave) && random.IntN(5) == 0 {
		length = between(5*time.Second, 8*time.Second) // outlasts every lease, and turns coordinators stale
	}
	var taken []string
	add := func(k kind) {
		f := fault{kind: k, target: random.IntN(size), links: pickLinks(random, k), from: between(0, length/2), until: length}
		if random.IntN(3) == 0 {
			f.until = between(f.from+length/4, length)
		}
		if !slices.ContainsFunc(f.claims(), func(claim string) bool { return slices.Contains(taken, claim) }) {
			faults, taken = append(faults, f), append(taken, f.claims()...)
		}
	}
	// The first rounds have one each, so that the shortest campaign meets them all.
	if round < len(grave) {
		add(grave[round])
	} else if random.IntN(5) == 0 {
		add(grave[random.IntN(len(grave))])
	}
	deck := slices.Concat(common, common)
	for _, i := range random.Perm(len(deck))[:5+random.IntN(10)] {
		add(deck[i])
	}
	return faults
}

// pickLinks gives those between two parties, all those of a caller, or all those of a server.
func pickLinks(random *rand.Rand, k kind) (links []link) {
	if !slices.Contains([]kind{cutClients, cutStore, cutPeers, dropToClients, dropFromStore}, k) {
		return nil
	}
	a, shape := random.IntN(size), random.IntN(3)
	b := random.IntN(size)
	if k == cutPeers {
		b = (a + 1 + random.IntN(size-1)) % size
	}
	for other := range size {
		switch {
		case shape == 0 && other != b:
		case k == cutPeers:
			if other != a {
				links = append(links, link{a, other}, link{other, a})
			}
		case shape == 1:
			links = append(links, link{other, a})
		default:
			links = append(links, link{a, other})
		}
	}
	return links
}

func TestTheScheduleDependsOnTheSeedAlone(t *testing.T) {
	for round := range 100 {
		first := planRound(7, 0, round)
		assert.Equal(t, first, planRound(7, 0, round))
		assert.NotEqual(t, first, planRound(8, 0, round))
	}
}
