package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
)

// securityHeaders let a page load only its own files, and no text become markup.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

// Guard keeps other sites that are open in an operator's browser from reading or changing
// anything.
func (s Site) Guard(next http.Handler) http.Handler {
	var origins http.CrossOriginProtection
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		// The check lets every GET through, and here reads need it too.
		asChange := *r
		asChange.Method = http.MethodPost
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		// A site can point its own name at this server, but has no certificate to go with it.
		case r.TLS == nil && !s.expects(host):
			refuse(w, http.StatusMisdirectedRequest, codes.PermissionDenied, "this coordinator does not answer to the name %.100q; use its IP address, or start it with that name in --http-host", host)
		case !followsLink(r) && origins.Check(&asChange) != nil:
			refuse(w, http.StatusForbidden, codes.PermissionDenied, "pages of other sites may not call this coordinator")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s Site) expects(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	named := func(name string) bool { return strings.EqualFold(name, host) }
	return named("localhost") || slices.ContainsFunc(s.Hosts, named)
}

// followsLink tells whether a browser is opening one of the pages, which shows the site
// that linked to it nothing.
func followsLink(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && !strings.HasPrefix(r.URL.Path, apiPrefix)
}
