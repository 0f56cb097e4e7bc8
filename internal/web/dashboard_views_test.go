package web_test

import (
	"fmt"

	"github.com/stretchr/testify/assert"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/web/browsertest"
)

// foldsAndPagesHistory goes on from showsMoves, whose last versions are reports on steps.
func (d dashboard) foldsAndPagesHistory() {
	d.sees("#history li", "3 routine versions")
	d.sees("#history", `add "cache-3"`)
	for i := range 5 {
		d.cli("node", "update", "cache-1", "--ring", "data", "--address", fmt.Sprint("host:", i+1))
	}
	d.Wait(`!document.querySelector("#history").innerText.includes("routine")`)
	newest := d.Text("#history ol")
	assert.Equal(d.t, 5, d.count("#history li"))
	d.Click("[data-action=older]")
	d.sees("#history li", "3 routine versions")
	d.sees("#history li:last-child", "create as")
	assert.Equal(d.t, 1, d.count("[data-action=older][aria-disabled=true]"))
	d.Click("[data-action=newer]")
	d.sees("#history ol", newest)
}

// The click is a quarter of the way round, within the first zone's share.
func (d dashboard) followsClicksOnTheCircle() {
	d.apply("circle", &pb.Settings{}, 3)
	d.open("circle")
	d.ClickBeside("#circle", 0.55)
	d.Wait(`Math.abs(document.querySelector("#lens span").title.split(" ")[1] / 2 ** 64 - 0.25) < 0.005`)
	d.Set("#filter", "cache-3")
	d.ClickBeside("#circle", 0.8)
	d.Wait(`document.activeElement.closest("tr").dataset.node === "cache-1"`)
}

// Headless Chromium hides no tab, so the page is told that it is hidden.
func (d dashboard) restsWhileHidden() {
	hide := func(hidden bool) {
		d.Run(fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %t, configurable: true});
			document.dispatchEvent(new Event("visibilitychange"));`, hidden))
	}
	// A request is listed once it has ended.
	const watchesEnded = `performance.getEntriesByType("resource").filter(r => r.name.includes("/watch")).length`
	assert.Zero(d.t, browsertest.Eval[int](d.Page, watchesEnded))
	hide(true)
	d.Wait(watchesEnded)
	d.cli("node", "add", "unseen", "--ring", "circle")
	assert.NotContains(d.t, d.Text("#nodes"), "unseen")
	hide(false)
	d.sees("#nodes", "unseen")
	d.sees("#connection", "Live")
}
