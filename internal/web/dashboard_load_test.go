package web_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// serve has a member adopt a node and report a rate, a tenth of it for one key.
func (d dashboard) serve(ring, id string, perSecond uint64, key string) {
	d.t.Helper()
	ctx, member := d.t.Context(), &pb.MemberRef{Id: id, Incarnation: &pb.Incarnation{Process: 7, Number: 1}}
	_, err := d.c.API.RegisterMember(ctx, &pb.RegisterMemberRequest{Ring: ring, Member: member, Lease: durationpb.New(time.Hour), Ready: true})
	require.NoError(d.t, err)
	found, err := d.c.API.Lookup(ctx, &pb.LookupRequest{Ring: ring, Kind: &pb.LookupRequest_Key{Key: key}})
	require.NoError(d.t, err)
	require.EventuallyWithT(d.t, func(t *assert.CollectT) {
		_, err := d.c.API.ReportLoad(ctx, &pb.ReportLoadRequest{
			Ring: ring, Member: member, Sequence: 1, Version: found.GetVersion(), Period: durationpb.New(10 * time.Second), Total: 10 * perSecond,
			Keys: []*pb.KeyReport{{Position: found.GetPosition(), Key: []byte(key), Load: perSecond}},
		})
		assert.NoError(t, err)
	}, time.Minute, 10*time.Millisecond)
}

const tableAndCircleShown = `document.querySelector("#nodes tbody tr") && document.querySelector("#circle").width > 300 &&
	await new Promise(requestAnimationFrame)`

// BenchmarkDashboardUsable times a page load, until the table and the circle are drawn.
func BenchmarkDashboardUsable(b *testing.B) {
	for _, size := range []struct{ nodes, rings int }{{3, 1}, {300, 1}, {10_000, 1}, {300, 1000}} {
		b.Run(fmt.Sprintf("nodes=%d/rings=%d", size.nodes, size.rings), func(b *testing.B) {
			d := newDashboard(b)
			d.apply("default", &pb.Settings{Replicas: new(uint32(3))}, size.nodes)
			for i := range size.rings - 1 {
				d.apply(fmt.Sprint("other-", i), &pb.Settings{Shards: new(uint32(256))}, 3)
			}
			d.open("default")
			for b.Loop() {
				d.Open("http://" + d.c.HTTPAddr)
				d.Run("while (!(" + tableAndCircleShown + ")) await new Promise(requestAnimationFrame)")
			}
		})
	}
}

// TestDashboardPictures writes screenshots to look at. docs/dashboard.png is 9-dark-1440.png, compressed.
func TestDashboardPictures(t *testing.T) {
	dir := os.Getenv("RINGWARD_SCREENSHOTS")
	if dir == "" {
		t.Skip("set RINGWARD_SCREENSHOTS to a directory")
	}
	d := newDashboard(t)
	for ring, nodes := range map[string]int{"small": 3, "cache": 8, "medium": 100, "large": 5000} {
		d.apply(ring, &pb.Settings{Replicas: new(uint32(min(2, nodes-2)))}, nodes)
		if ring == "cache" {
			for i, rate := range []uint64{4100, 3900, 5600, 4300, 3700, 4000, 4600, 3500} {
				d.serve(ring, fmt.Sprint("cache-", i+1), rate, fmt.Sprint([]string{"user:", "cart:", "feed:"}[i%3], 42+i*977))
			}
			options := `, "options": {"author": "ops"}}`
			for _, change := range [][2]string{
				{"nodes/add", `{"node": {"id": "cache-9", "zone": "eu-1c"}`},
				{"pins/add", `{"target": {"shard": 17}, "nodeIds": ["cache-2"]`},
				{"nodes/update", `{"id": "cache-9", "drained": true`},
			} {
				code, answer := fetch(t, d.c, "POST /v1/rings/cache/"+change[0], change[1]+options)
				require.Equal(t, http.StatusOK, code, answer)
			}
			nodes++
		}
		d.open(ring)
		d.Type("#key", "user:42")
		d.sees("#answer", "Position")
		shoot := func(name string) {
			d.Run("for (let i = 0; i < 12; i++) await new Promise(requestAnimationFrame)")
			d.Screenshot(filepath.Join(dir, fmt.Sprint(nodes, "-", name, ".png")))
		}
		for _, width := range []int64{400, 1440} {
			for _, scheme := range []string{"dark", "light"} {
				d.SetViewport(width, 1080)
				d.SetColourScheme(scheme)
				shoot(fmt.Sprint(scheme, "-", width))
			}
		}
		d.Hover(control("remove", "cache-2"))
		shoot("lit")
		d.Click(control("remove", "cache-2"))
		d.sees("#proceed", "Confirm")
		shoot("plan")
	}
}
