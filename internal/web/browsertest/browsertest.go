// Package browsertest drives the pages in headless Chromium. A test fails on any console
// error, uncaught exception, breach of the content security policy or outside request.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/tooltest"
)

// patience bounds each step. It is long, as a busy machine starts a browser slowly.
const patience = 45 * time.Second

// RemoteHost leads to 127.0.0.1, though a page takes it for another machine.
const RemoteHost = "coordinator.test"

// Page is one tab of a browser that ends with the test.
type Page struct {
	t      testing.TB
	ctx    context.Context
	faults *faults
}

// New starts a browser with an empty tab. Call it before other costly setup: it skips
// the test under -short, or without Chromium unless RINGWARD_REQUIRE_TOOLS is 1.
func New(t testing.TB) *Page {
	t.Helper()
	if testing.Short() {
		t.Skip("this test runs a browser")
	}
	program, err := exec.LookPath("chromium")
	tooltest.Need(t, "the Debian package chromium", err)

	// chromedp makes a new profile and removes it, and drops the sandbox only for root.
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.StartTimeout(patience)}
	for _, flag := range []string{"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync", "no-proxy-server"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	options = append(options, chromedp.Flag("host-resolver-rules", "MAP "+RemoteHost+" 127.0.0.1"))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	p := &Page{t: t, ctx: ctx, faults: new(faults)}
	require.NoError(t, chromedp.Listen(ctx, p.faults.observe), "starting Chromium")
	// A scrollbar would cost a screenshot its right edge.
	_, err = chromedp.Call(ctx, emulation.SetScrollbarsHidden, emulation.SetScrollbarsHiddenParams{Hidden: true})
	require.NoError(t, err)
	p.SetViewport(1280, 900)
	return p
}

// Open loads a URL. The first one names the only origin that the page may call.
func (p *Page) Open(url string) {
	p.t.Helper()
	if p.faults.begin(url) {
		// Registered now, this runs before the page's server stops and its calls fail.
		p.t.Cleanup(func() {
			for _, fault := range p.faults.list() {
				p.t.Errorf("in the browser: %s", fault)
			}
		})
	}
	run(p, "opening "+url, chromedp.Navigate(url))
}

// ExpectFailedRequests lets requests fail, from now on, if their URL contains part.
func (p *Page) ExpectFailedRequests(part string) { p.faults.expect(part) }

// Eval gives the value of a JavaScript expression, once it has settled if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return run(p, "evaluating "+expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Run executes JavaScript statements.
func (p *Page) Run(script string) {
	p.t.Helper()
	Eval[bool](p, "(async () => {"+script+"\nreturn true})()")
}

// Wait returns once a JavaScript expression is truthy. One that throws is tried again.
func (p *Page) Wait(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		met, err := try(p, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if met {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("never true: %s\nlast error: %v\nthe page says:\n%.2000s", condition, err, p.Text("body"))
		}
	}
}

// Text gives the rendered text of the first element that matches a CSS selector.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return run(p, "reading "+selector, chromedp.Text(chromedp.CSS(selector)))
}

// SetViewport sets the size of the window, in CSS pixels.
func (p *Page) SetViewport(width, height int64) {
	p.t.Helper()
	run(p, "setting the viewport", chromedp.EmulateViewport(width, height))
}

// SetColourScheme sets what the user prefers: "light" or "dark".
func (p *Page) SetColourScheme(scheme string) {
	p.t.Helper()
	run(p, "setting the colour scheme", func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		preference := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: scheme}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{preference}})
		return chromedp.Void{}, err
	})
}

// Screenshot writes the whole page to a PNG file.
func (p *Page) Screenshot(path string) {
	p.t.Helper()
	const lossless = 100
	require.NoError(p.t, os.WriteFile(path, run(p, "taking a screenshot", chromedp.FullScreenshot(lossless)), 0o600))
}

func run[T any](p *Page, doing string, action chromedp.Action[T]) T {
	p.t.Helper()
	result, err := try(p, action)
	require.NoError(p.t, err, doing)
	return result
}

func try[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}
