package web_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/web/browsertest"
)

type playground struct {
	*browsertest.Page
	coordinator *coordinatortest.Coordinator
}

func openPlayground(t *testing.T) playground {
	t.Helper()
	p := playground{browsertest.New(t), coordinatortest.Embedded(t)}
	p.visit("")
	return p
}

func (p playground) visit(query string) {
	p.Open("http://" + p.coordinator.HTTPAddr + "/playground/?" + query)
	p.settle()
}

func (p playground) settle() { p.Wait(`document.querySelector("main").ariaBusy === "false"`) }

func (p playground) set(selector, value string) {
	p.Set(selector, value)
	p.settle()
}

func (p playground) click(selector string) {
	p.Click(selector)
	p.settle()
}

// each gives a property, such as "dataset.key", of every element that matches.
func (p playground) each(selector, property string) []string {
	return browsertest.Eval[[]string](p.Page, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.%s)", selector, property))
}

func (p playground) figure(t *testing.T, selector string) float64 {
	t.Helper()
	percent, err := strconv.ParseFloat(strings.TrimSuffix(p.Text(selector), "%"), 64)
	require.NoError(t, err)
	return percent / 100
}

// ringsThrough gives a ring's last two versions, having applied each list of ids in turn.
func ringsThrough(t *testing.T, settings *pb.Settings, versions ...string) (before, after *ring.Ring) {
	t.Helper()
	for i, ids := range versions {
		request := &pb.ApplyRingRequest{Settings: settings, Prune: true}
		for id := range strings.FieldsSeq(ids) {
			request.Nodes = append(request.Nodes, &pb.Node{Id: id})
		}
		draft := ring.NewDraft("expected", after)
		require.NoError(t, draft.Apply(request))
		before, after = after, draft.Build(ring.Stamp{Version: uint64(i) + 1})
	}
	return before, after
}

func ownerOfKey(r *ring.Ring, key string) string { return r.Node(r.Placement().Primary(key)).GetId() }

// movedKeys lists those of the playground's first count keys whose owners differ.
func movedKeys(before, after *ring.Ring, count int) []string {
	var moved []string
	for i := range count {
		if key := fmt.Sprint("key-", i+1); ownerOfKey(before, key) != ownerOfKey(after, key) {
			moved = append(moved, key)
		}
	}
	return moved
}

func (p playground) assertShows(t *testing.T, keys int, settings *pb.Settings, versions ...string) {
	t.Helper()
	const rounding = 0.00051
	before, after := ringsThrough(t, settings, versions...)
	ids := strings.Fields(versions[len(versions)-1])
	loads := make([]int, len(ids))
	var owners []string
	for i := range keys {
		key := fmt.Sprint("key-", i+1)
		loads[slices.Index(ids, ownerOfKey(after, key))]++
		owners = append(owners, key+" "+ownerOfKey(after, key))
	}
	assert.Equal(t, ids, p.each("#load th", "textContent"))
	assert.Equal(t, fmt.Sprint(loads), fmt.Sprint(p.each("#load .number", "textContent")))
	assert.ElementsMatch(t, owners, p.each(".key", `dataset.key + " " + e.dataset.owner`))
	assert.InDelta(t, float64(slices.Max(loads)-slices.Min(loads))/(float64(keys)/float64(len(ids))), p.figure(t, "#gap"), rounding)
	if before == nil {
		assert.Empty(t, p.each(".moved", "dataset.key"))
		return
	}
	moved := movedKeys(before, after, keys)
	require.NotEmpty(t, moved)
	assert.ElementsMatch(t, moved, p.each(".moved", "dataset.key"))
	assert.InDelta(t, float64(len(moved))/float64(keys), p.figure(t, "#moved"), rounding)
	before, after = ringsThrough(t, &pb.Settings{Scheme: "modulo", Hash: after.Settings().GetHash()}, versions...)
	assert.InDelta(t, float64(len(movedKeys(before, after, keys)))/float64(keys), p.figure(t, "#modulo-moved"), rounding)
}

func classicRing(vnodes uint32, hash string) *pb.Settings {
	return &pb.Settings{Scheme: "vnodes", Vnodes: &vnodes, Hash: hash}
}
