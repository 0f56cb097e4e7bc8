package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/nettest"
	"github.com/ringward/ringward/internal/store/etcdtest"
	"github.com/ringward/ringward/internal/web/browsertest"
)

// A browser is slow to start, so the parts share one. Each builds on the ring that the last left.
func TestDashboard(t *testing.T) {
	t.Parallel()
	d := newDashboard(t)
	d.cli("ring", "delete", "default")
	d.open("default")
	d.addsByKeyboard()
	d.followsTheCLI()
	d.plansAndConfirms()
	d.refusesAStalePlan()
	d.forcesOnlyOnRequest()
	d.keepsMarkupAsText()
	d.showsMoves()
	d.foldsAndPagesHistory()
	d.followsClicksOnTheCircle()
	d.restsWhileHidden()
	d.drawsOtherSchemes()
	d.pagesALargeRing()
}

func (d dashboard) addsByKeyboard() {
	d.sees("#empty", "There are no rings yet")
	d.cli("ring", "create", "default")
	d.sees("#empty", "has no nodes")
	d.Type("#empty button", kb.Enter)
	d.Press("a" + kb.Tab + "10.0.0.1:1" + kb.Enter)
	d.sees("#plan-centre", "100%")
	d.Press(kb.Enter) // one too many confirms nothing
	d.sees("#proceed", "Confirm")
	d.Press(kb.Tab + kb.Tab + kb.Enter)
	d.sees("#nodes", "100%")
	assert.Equal(d.t, "10.0.0.1:1", d.ring().GetNodes()[0].GetAddress())
}

func (d dashboard) followsTheCLI() {
	d.Type("#key", "user:42")
	d.sees("#answer", "11511735035886662826")
	d.cli("node", "add", "c")
	d.sees("#nodes", "50%")
	assert.Equal(d.t, "user:42", browsertest.Eval[string](d.Page, "document.activeElement.value"))

	// The focus stays with its node while the rows shift.
	d.Type(control("drain", "c"), kb.Tab)
	d.cli("node", "add", "b")
	d.sees("#history", `add "b"`)
	d.sees("#history", "moved 33.3%")
	assert.Equal(d.t, "Reweight c", browsertest.Eval[string](d.Page, "document.activeElement.ariaLabel"))
	assert.Equal(d.t, "c", d.Text("#centre strong"))
}

func (d dashboard) plansAndConfirms() {
	before := d.ring()
	d.Click(control("reweight", "a"))
	d.Set("[name=weight]", "2")
	d.Click("#proceed")
	d.sees("#plan-centre", "16.7%")
	assert.InDelta(d.t, 0.5, d.confirm().GetNodes()[0].GetShare(), 1e-4)

	d.Click(control("drain", "a"))
	assert.EqualValues(d.t, 1, d.confirm().GetDrainedCount())
	d.sees("#nodes", "drained")
	d.Click(control("drain", "a"))
	assert.Zero(d.t, d.confirm().GetDrainedCount())

	d.Click(control("remove", "b"))
	assert.EqualValues(d.t, 2, d.confirm().GetNodeCount())

	d.sees("#history", `remove "b"`)
	d.Click(control("rollback", fmt.Sprint(before.GetVersion())))
	assert.Equal(d.t, before.GetDigest(), d.confirm().GetDigest())
}

func (d dashboard) refusesAStalePlan() {
	d.ExpectFailedRequests("/nodes/remove")
	d.Click(control("remove", "b"))
	d.sees("#proceed", "Confirm")
	d.cli("node", "update", "a", "--weight", "9")
	d.sees("#nodes", "81.8%")
	d.Click("#proceed")
	d.sees("#change-problem", "The ring has changed since this plan")
	require.EqualValues(d.t, 3, d.ring().GetNodeCount())
	d.Click("#proceed")
	assert.EqualValues(d.t, 2, d.confirm().GetNodeCount())
}

func (d dashboard) forcesOnlyOnRequest() {
	d.Click(control("remove", "a"))
	d.sees("#proceed", "Plan with force")
	d.Click("#proceed")
	d.sees("#proceed", "Confirm with force")
	assert.EqualValues(d.t, 1, d.confirm().GetNodeCount())
}

func (d dashboard) keepsMarkupAsText() {
	const markup = `"><b>&lt</b>`
	d.cli("node", "add", markup, "--zone", markup, "--address", markup, "--adoptable")
	d.cli("pin", "--key", markup, "--nodes", markup)
	d.serve("default", markup, 500, markup)
	d.sees("#figure-load", "500/s")
	d.Click("#hot button")
	d.sees("#answer", "Pinned")
	d.Click(control("drain", markup))
	d.sees("#proceed", "Confirm")
	for _, part := range []string{"#nodes", "#answer", "#hot", "#change-title"} {
		d.sees(part, markup)
	}
	assert.Zero(d.t, d.count("b"))
	d.Press(kb.Escape)
}

func (d dashboard) showsMoves() {
	d.apply("data", &pb.Settings{Handoff: new(true), Shards: new(uint32(12))}, 2)
	d.open("data")
	d.sees("#moves", "No move is left")
	d.apply("data", nil, 3)
	d.sees("#moves", "4 moves left, time unknown")
	d.sees("#moves", "prepare shard")
	for _, name := range []string{"prepare", "release", "acquire"} {
		moves, err := d.c.API.ListMoves(d.t.Context(), &pb.ListMovesRequest{Ring: "data"})
		require.NoError(d.t, err)
		step := moves.GetSteps()[0]
		d.cli("moves", "confirm", "--ring", "data", "--step", name,
			"--node", step.GetNodeId(), "--shard", fmt.Sprint(step.GetShard()), "--move", fmt.Sprint(step.GetMoveId()))
	}
	d.sees("#moves", "3 moves left, about")
}

func (d dashboard) drawsOtherSchemes() {
	d.apply("points", &pb.Settings{Scheme: "vnodes", Vnodes: new(uint32(8))}, 3)
	d.apply("maglev", &pb.Settings{Scheme: "maglev"}, 3)
	d.open("points")
	d.sees("#ring-caption", "every arc")
	d.sees("#lens-caption", "83.3% of the circle")
	d.Click(control("zoom", "-1"))
	d.sees("#lens-caption", "41.7% of the circle")

	d.Set("#rings", "maglev")
	d.sees("#ring-caption", "no ranges")
	d.Click(control("remove", "cache-1"))
	d.sees("#plan-facts", "in a sample of")
	d.Press(kb.Escape)
}

func (d dashboard) pagesALargeRing() {
	d.apply("large", nil, 5000)
	d.open("default")
	d.Set("#rings", "large")
	d.sees("#pager", "1–12 of 5,000")
	assert.Equal(d.t, "?ring=large", browsertest.Eval[string](d.Page, "location.search"))
	assert.Less(d.t, d.count("*"), 1000)
	d.Click(control("sort", "Node"))
	d.sees("#nodes tbody tr", "cache-5000")
	d.Click(control("page", "1"))
	d.sees("#nodes tbody tr", "cache-4988")
	d.Type("#filter", "4321")
	assert.Equal(d.t, 1, d.count("#nodes tbody tr"))
}

func TestDashboardShowsOutages(t *testing.T) {
	t.Parallel()
	page := browsertest.New(t)
	etcd := etcdtest.Start(t, etcdtest.NoSync)
	toStore := nettest.NewProxy(t, etcd.Endpoint)
	d := dashboard{page, t, coordinatortest.OnEtcd(t, toStore.Addr)}
	d.apply("default", nil, 2)
	toCoordinator := nettest.NewProxy(t, d.c.HTTPAddr)
	d.ExpectFailedRequests("/v1/")
	d.Open("http://" + toCoordinator.Addr)
	d.sees("#connection", "Live")

	toCoordinator.Silence()
	d.cli("node", "add", "meanwhile")
	toStore.Silence()
	d.sees("#notices", "Disconnected: the coordinator has gone silent")
	toCoordinator.Reset()
	d.sees("#nodes", "meanwhile")
	d.sees("#connection", "Stale")
	toStore.Reset()
	d.sees("#connection", "Live")
	assert.Zero(t, d.count("#notices p"))

	d.Click(control("remove", "meanwhile"))
	d.sees("#proceed", "Confirm")
	planned := d.ring().GetVersion()
	toCoordinator.DropReplies()
	d.Click("#proceed")
	require.Eventually(t, func() bool { return d.ring().GetVersion() > planned }, time.Minute, 5*time.Millisecond)
	toCoordinator.Retarget("")
	d.sees("#change-problem", "The change may have been made")
	toCoordinator.Retarget(d.c.HTTPAddr)
	d.Click("#proceed")
	d.sees("#notices", "Done: Remove")
	assert.Equal(t, planned+1, d.ring().GetVersion())
}

func TestAPageOfAnotherOriginCanNeitherReadNorChange(t *testing.T) {
	t.Parallel()
	d := newDashboard(t)
	d.apply("default", nil, 2)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><p>Another site")
	}))
	defer other.Close()
	// Open would fail the test for the very requests and errors that it is about.
	d.Run(fmt.Sprintf("setTimeout(() => location.assign(%q))", other.URL))
	d.sees("p", "Another site")

	ring := "http://" + d.c.HTTPAddr + "/v1/rings/default"
	assert.Equal(t, "refused", browsertest.Eval[string](d.Page, fmt.Sprintf(`fetch(%q).then(r => r.text(), () => "refused")`, ring)))
	d.Run(fmt.Sprintf(`await fetch(%q, {method: "POST", mode: "no-cors", body: '{"node": {"id": "x"}}'}).catch(() => {})`, ring+"/nodes/add"))
	assert.EqualValues(t, 2, d.ring().GetNodeCount())
}
