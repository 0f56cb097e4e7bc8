package browsertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryKindOfFaultIsCaught(t *testing.T) {
	p := New(t)
	pages := http.NewServeMux()
	pages.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "style-src 'none'")
		_, _ = io.WriteString(w, `<!doctype html><input><button onclick="throw new Error('thrown')">Go</button>`)
	})
	pages.HandleFunc("/favicon.ico", func(http.ResponseWriter, *http.Request) {})
	site, other := httptest.NewServer(pages), httptest.NewServer(pages)
	defer site.Close()
	defer other.Close()

	p.faults.begin(site.URL) // so that Open does not fail this test for its faults
	p.Open(site.URL)
	p.SetColourScheme("dark")
	p.Type("input", "hello")
	p.Wait(`document.querySelector("input").value === "hello" && matchMedia("(prefers-color-scheme: dark)").matches`)
	p.ExpectFailedRequests("/provoked")
	p.Run(`await fetch("/provoked"); await fetch("/missing"); await fetch("` + other.URL + `", {mode: "no-cors"});
		console.error("logged"); document.body.setAttribute("style", "color: red")`)
	p.Click("button")

	found := func() string { return strings.Join(p.faults.list(), "\n") }
	for _, want := range []string{"/missing", "another origin: " + other.URL, "logged", "Content Security Policy", "thrown"} {
		assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Contains(c, found(), want) }, patience, patience/1000)
	}
	assert.NotContains(t, found(), "/provoked")
}
