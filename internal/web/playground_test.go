package web_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/web/browsertest"
)

func TestPlaygroundShowsWhatTheRingComputes(t *testing.T) {
	t.Parallel()
	p := openPlayground(t)
	p.assertShows(t, 40, classicRing(1, "xxh3"), "s1 s2 s3")
	assert.Equal(t, []string{"s1", "s2", "s3"}, slices.Sorted(slices.Values(p.each(".node", "dataset.owner"))))

	p.click("#add")
	p.assertShows(t, 40, classicRing(1, "xxh3"), "s1 s2 s3", "s1 s2 s3 s4")
	p.click(`[aria-label="Remove s2"]`)
	p.set("#keys", "300")
	p.set("#vnodes", "20")
	p.set("#hash", "fnv1a")
	history := []string{"s1 s2 s3", "s1 s2 s3 s4", "s1 s3 s4"}
	p.assertShows(t, 300, classicRing(20, "fnv1a"), history...)
	assert.Contains(t, p.Text("#warnings"), "fnv1a")

	p.set("#scheme", "balanced")
	p.assertShows(t, 300, &pb.Settings{Shards: new(uint32(48)), Hash: "fnv1a"}, history...)
	p.set("#scheme", "ketama")
	p.assertShows(t, 300, &pb.Settings{Scheme: "ketama"}, history...)
	// Under jump, s2 could not have left, so the history starts again.
	p.set("#scheme", "jump")
	p.assertShows(t, 300, &pb.Settings{Scheme: "jump"}, "s1 s3 s4")
	assert.Contains(t, p.each("#picture .remark", "textContent")[0], "jump has no circle")
	assert.Equal(t, []string{"true", "true", "false"}, p.each("#load button", "ariaDisabled"))

	for _, name := range p.each("#scheme option", "value") {
		p.set("#scheme", name)
		assert.Equal(t, []string{""}, p.each("#notice", "textContent"), name)
		assert.Len(t, p.each(".key", "dataset.key"), 300, name)
	}

	rings, err := p.coordinator.API.ListRings(t.Context(), &pb.ListRingsRequest{})
	require.NoError(t, err)
	require.Len(t, rings.GetRings(), 1, "a new store has only the default ring")
	assert.EqualValues(t, 1, rings.GetRings()[0].GetVersion())
}

func TestPlaygroundSliders(t *testing.T) {
	t.Parallel()
	p := openPlayground(t)
	p.set("#keys", "2000")
	gap := p.figure(t, "#gap")
	for _, vnodes := range []string{"10", "200"} {
		p.set("#vnodes", vnodes)
		assert.Less(t, p.figure(t, "#gap"), gap, "at %s virtual nodes", vnodes)
		gap = p.figure(t, "#gap")
	}

	// A drag that outruns the coordinator asks for where it began and where it ended.
	p.Run(`const [send, slider] = [fetch, document.querySelector("#keys")];
		window.asked = [];
		window.fetch = (url, options) => (asked.push(JSON.parse(options.body).keys), send(url, options));
		for (let keys = 100; keys >= 50; keys--) {
			slider.value = keys;
			slider.dispatchEvent(new Event("input"));
		}`)
	p.settle()
	assert.Equal(t, []int{100, 50}, browsertest.Eval[[]int](p.Page, "asked"))
	p.assertShows(t, 50, classicRing(200, "xxh3"), "s1 s2 s3")
}

func TestPlaygroundShowsAKeysWalk(t *testing.T) {
	t.Parallel()
	p := openPlayground(t)
	p.click("#add")
	before, after := ringsThrough(t, classicRing(1, "xxh3"), "s1 s2 s3", "s1 s2 s3 s4")
	degrees := func(text string) float64 { return 360 * float64(after.Placement().Position(text)) / (1 << 64) }
	walkOf := func(key string) string {
		owner := ownerOfKey(after, key)
		return fmt.Sprintf("%s lands at %.1f° and walks clockwise to the point at %.1f°, so it belongs to %s.", key, degrees(key), degrees(owner+"-0"), owner)
	}

	clockwise := p.each(".key", "dataset.key")
	p.Type("#picture", kb.ArrowRight+kb.ArrowRight)
	assert.Contains(t, p.Text("#inspector"), walkOf(clockwise[1]))
	p.Press(kb.ArrowLeft + kb.ArrowLeft)
	assert.Contains(t, p.Text("#inspector"), walkOf(clockwise[39]))
	p.Press(kb.Escape)
	assert.Empty(t, p.each(".route", "tagName"))

	key := movedKeys(before, after, 40)[0]
	p.Hover(fmt.Sprintf(".key[data-key=%s]", key))
	p.Wait(`document.querySelector(".route")`)
	assert.Equal(t, walkOf(key)+" It moved from "+ownerOfKey(before, key)+".", p.Text("#inspector"))
	assert.True(t, browsertest.Eval[bool](p.Page, fmt.Sprintf(`(route =>
		document.querySelector(".key[data-key=%s]").isPointInFill(route.getPointAtLength(0)) &&
		document.querySelector(".node[data-owner=s4] path").isPointInFill(route.getPointAtLength(route.getTotalLength()))
	)(document.querySelector(".route"))`, key)), "the walk leads from the key to its node")

	p.Hover("#load tr:last-child")
	p.Wait(`document.querySelector(".faded")`)
	assert.ElementsMatch(t, movedKeys(before, after, 40), p.each(".key:not(.faded)", "dataset.key"))
}

func TestPlaygroundLivesInTheAddress(t *testing.T) {
	t.Parallel()
	p := openPlayground(t)
	p.set("#vnodes", "8")
	p.click("#add")
	const query = "vnodes=8&join=s4"
	assert.Equal(t, "?"+query, browsertest.Eval[string](p.Page, "location.search"))

	p.Run("history.back()")
	p.Wait(`document.querySelectorAll("#load tr").length === 3`)
	p.assertShows(t, 40, classicRing(8, "xxh3"), "s1 s2 s3")
	p.Run("history.forward()")
	p.Wait(`document.querySelectorAll("#load tr").length === 4`)
	p.click("#reset")
	p.assertShows(t, 40, classicRing(1, "xxh3"), "s1 s2 s3")
	p.visit(query)
	p.assertShows(t, 40, classicRing(8, "xxh3"), "s1 s2 s3", "s1 s2 s3 s4")
	assert.Equal(t, []string{"40", "8"}, p.each("#keys, #vnodes", "value"))

	const markup = "<img/src=x/onerror=alert(1)>"
	escaped := url.QueryEscape(markup)
	p.visit("vnodes=8&node=a&join=" + escaped)
	p.assertShows(t, 40, classicRing(8, "xxh3"), "a", "a "+markup)
	assert.Empty(t, p.each("main img", "src"))

	p.ExpectFailedRequests("/v1/simulate")
	for query, complaint := range map[string]string{
		"scheme=" + escaped:           markup,
		"scheme=cassandra":            "not on offer",
		"hash=%ff&other=1":            "not one that vnodes takes",
		"keys=2001&vnodes=-1":         "from 1 to 2000",
		"leave=" + escaped:            markup + `" cannot leave`,
		"node=":                       "cannot be shown",
		"scheme=jump&leave=s1":        "only the last node",
		strings.Repeat("join=x&", 65): "at most 64 steps",
	} {
		p.visit(query)
		assert.Contains(t, p.Text("#notice"), complaint)
		assert.Empty(t, p.each("main img", "src"))
		p.assertShows(t, 40, classicRing(1, "xxh3"), "s1 s2 s3")
	}
}

func TestPlaygroundFitsAPhoneAndOutlivesItsCoordinator(t *testing.T) {
	t.Parallel()
	p := openPlayground(t)
	p.SetViewport(360, 740)
	p.visit("scheme=twemproxy&join=" + strings.Repeat("w", 100))
	assert.LessOrEqual(t, browsertest.Eval[int](p.Page, "document.documentElement.scrollWidth"), 360)

	p.ExpectFailedRequests("/v1/simulate")
	p.coordinator.Stop()
	p.click("#add")
	assert.Contains(t, p.Text("#notice"), "out of date")
	assert.Len(t, p.each(".key", "dataset.key"), 40)
}
