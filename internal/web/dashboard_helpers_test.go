package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/web/browsertest"
)

// dashboard is a browser and the coordinator that it looks at.
type dashboard struct {
	*browsertest.Page
	t testing.TB
	c *coordinatortest.Coordinator
}

func newDashboard(t testing.TB) dashboard {
	t.Helper()
	return dashboard{browsertest.New(t), t, coordinatortest.Embedded(t)}
}

func (d dashboard) open(ring string) {
	d.t.Helper()
	d.Open("http://" + d.c.HTTPAddr + "/?ring=" + ring)
	d.sees("#connection", "Live")
}

// sees waits for an element to show some text.
func (d dashboard) sees(selector, text string) {
	d.t.Helper()
	d.Wait(fmt.Sprintf("(e => e.checkVisibility() && e.innerText.includes(%q))(document.querySelector(%q))", text, selector))
}

func (d dashboard) count(selector string) int {
	d.t.Helper()
	return browsertest.Eval[int](d.Page, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func (d dashboard) cli(args ...string) {
	d.t.Helper()
	var output strings.Builder
	code := cli.Run(d.t.Context(), cli.Process{
		Args:   append([]string{"coordinator", "--server", d.c.Addr}, args...),
		Getenv: func(string) string { return "" }, Stdout: &output, Stderr: &output,
	})
	require.Zero(d.t, code, output.String())
}

// apply gives a ring the nodes cache-1 and up, over three zones.
func (d dashboard) apply(ring string, settings *pb.Settings, nodes int) {
	d.t.Helper()
	request := &pb.ApplyRingRequest{Ring: ring, Settings: settings}
	for i := range nodes {
		request.Nodes = append(request.Nodes, &pb.Node{Id: fmt.Sprint("cache-", i+1), Zone: fmt.Sprintf("eu-1%c", 'a'+i%3), Adoptable: true})
	}
	_, err := d.c.API.ApplyRing(d.t.Context(), request)
	require.NoError(d.t, err)
}

func (d dashboard) ring() *pb.Ring {
	d.t.Helper()
	got, err := d.c.API.GetRing(d.t.Context(), &pb.GetRingRequest{})
	require.NoError(d.t, err)
	return got.GetRing()
}

// confirm checks that planning has changed nothing, then commits and waits for the page to follow.
func (d dashboard) confirm() *pb.Ring {
	d.t.Helper()
	d.sees("#proceed", "Confirm")
	planned := d.ring().GetVersion()
	require.Contains(d.t, d.Text("#plan-facts"), fmt.Sprintf("Against version\n%d\n", planned))
	d.Click("#proceed")
	d.Wait(`!document.querySelector("dialog").open`)
	d.sees("#figure-version", fmt.Sprint(planned+1))
	return d.ring()
}

func control(action, value string) string {
	return fmt.Sprintf("[data-action=%q][data-value=%q]", action, value)
}
