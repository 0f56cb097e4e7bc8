package browsertest

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Click presses the mouse on the middle of an element, once it is shown.
func (p *Page) Click(selector string) {
	p.t.Helper()
	run(p, "clicking "+selector, chromedp.MouseClickXY(p.middle(selector)))
}

// ClickBeside presses the mouse to the right of an element's middle, by a part of half its width.
func (p *Page) ClickBeside(selector string, part float64) {
	p.t.Helper()
	x, y := p.middle(selector)
	run(p, "clicking "+selector, chromedp.MouseClickXY(x+part*Eval[float64](p, p.shown(selector)+".clientWidth")/2, y))
}

// Hover moves the mouse to the middle of an element, once it is shown.
func (p *Page) Hover(selector string) {
	p.t.Helper()
	x, y := p.middle(selector)
	run(p, "hovering over "+selector, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

// Type focuses an element, once it is shown, and presses keys there.
func (p *Page) Type(selector, keys string) {
	p.t.Helper()
	p.Run(p.shown(selector) + ".focus()")
	p.Press(keys)
}

// Press presses keys wherever the focus is. Package chromedp/kb names the special ones.
func (p *Page) Press(keys string) {
	p.t.Helper()
	run(p, fmt.Sprintf("pressing %q", keys), chromedp.KeyEvent(keys))
}

// Set gives a field, slider or menu a value, with the events that a user's edit causes.
func (p *Page) Set(selector, value string) {
	p.t.Helper()
	p.Run(fmt.Sprintf(`const field = %s;
		field.value = %q;
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, {bubbles: true}));`, p.shown(selector), value))
}

// shown waits for an element to be laid out, and gives an expression for it.
func (p *Page) shown(selector string) string {
	p.t.Helper()
	element := fmt.Sprintf("document.querySelector(%q)", selector)
	p.Wait(element + ".getClientRects().length")
	return element
}

func (p *Page) middle(selector string) (x, y float64) {
	p.t.Helper()
	at := Eval[[2]float64](p, `(element => {
		element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+p.shown(selector)+`)`)
	return at[0], at[1]
}
