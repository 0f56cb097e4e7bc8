package browsertest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// faults collects what no page should do.
type faults struct {
	mu       sync.Mutex
	origin   string
	expected []string
	found    []string
}

// begin takes the origin from the first address that it is given, and tells whether this is it.
func (f *faults) begin(address string) (first bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if first = f.origin == ""; first {
		f.origin = originOf(address)
	}
	return first
}

func (f *faults) expect(part string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.expected = append(f.expected, part)
}

func (f *faults) list() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.found)
}

func (f *faults) observe(event any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		f.found = append(f.found, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			words := []string{"console." + string(e.Type)}
			for _, arg := range e.Args {
				words = append(words, string(arg.Value)+arg.Description)
			}
			f.found = append(f.found, strings.Join(words, " "))
		}
	case *log.EventEntryAdded:
		// Failed requests and breaches of the content security policy both come this way.
		names := func(part string) bool { return strings.Contains(e.Entry.URL, part) }
		expected := e.Entry.Source == "network" && slices.ContainsFunc(f.expected, names)
		if e.Entry.Level == "error" && !expected {
			f.found = append(f.found, fmt.Sprintf("%s (%s)", e.Entry.Text, e.Entry.URL))
		}
	case *network.EventRequestWillBeSent:
		// The browser draws some of its own controls from data: URLs.
		if address := e.Request.URL; f.origin != "" && originOf(address) != f.origin && !strings.HasPrefix(address, "data:") {
			f.found = append(f.found, "request to another origin: "+address)
		}
	}
}

func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}
