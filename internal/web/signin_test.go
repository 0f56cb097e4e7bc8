package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/coordinatortest"
	"github.com/ringward/ringward/internal/server"
	"github.com/ringward/ringward/internal/store"
	"github.com/ringward/ringward/internal/web"
	"github.com/ringward/ringward/internal/web/browsertest"
)

func (d dashboard) signIn(token string) {
	d.t.Helper()
	d.Set("#token", token)
	d.Type("#token", kb.Enter)
}

// pictures writes the page as it is, if RINGWARD_SCREENSHOTS names a directory.
func (d dashboard) pictures(name string) {
	if dir := os.Getenv("RINGWARD_SCREENSHOTS"); dir != "" {
		d.SetViewport(400, 700)
		d.Screenshot(filepath.Join(dir, name+"-400.png"))
		d.SetViewport(1280, 900)
		d.Screenshot(filepath.Join(dir, name+"-1280.png"))
	}
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	page, token := browsertest.New(t), access.NewToken()
	security := coordinatortest.NewSecurity(t, coordinatortest.Holder("viewer", token, access.Reader, "default"))
	security.Files = access.Files{Access: security.Files.Access}
	d := dashboard{page, t, security.Embedded(t)}
	d.apply("default", nil, 3)
	d.apply("private", nil, 1)
	site := "http://" + d.c.HTTPAddr
	d.ExpectFailedRequests("/v1/")

	d.Open(site)
	d.signIn("wrong")
	d.sees("#sign-in", "Not signed in")
	d.signIn("“" + token + "”")
	d.sees("#sign-in", "only ASCII")
	assert.Zero(t, browsertest.Eval[int](page, "sessionStorage.length"))
	d.signIn(" " + token + " ")
	d.sees("#nodes", "cache-3")
	d.sees("#history", "root")
	assert.NotContains(t, browsertest.Eval[string](page,
		`JSON.stringify([location.href, document.cookie, localStorage, performance.getEntries(), document.documentElement.outerHTML])`), token)
	d.Click(control("drain", "cache-1"))
	d.sees("#change-problem", "Not allowed: this call needs the role admin")

	d.Open(site + "/?ring=private")
	d.sees("#notices", `Not allowed: this call needs the role reader on ring "private"`)
	assert.NotContains(t, d.Text("main"), "There is no ring")
	d.pictures("denied")

	d.Open(site + "/playground/")
	d.sees("#playground", "")
	d.pictures("playground")
	d.Click("#sign-out")
	d.signIn(token)
	d.sees("#playground", "")

	d.open("default")
	security.SetPrincipals(t)
	d.sees("#sign-in", "may have been revoked")
	assert.NotContains(t, d.Text("body"), "cache-3")
	assert.Zero(t, browsertest.Eval[int](page, "sessionStorage.length"))
	d.pictures("revoked")

	d.signIn(security.AdminToken)
	d.Click(control("drain", "cache-1"))
	assert.EqualValues(t, 1, d.confirm().GetDrainedCount())
}

func TestNoTokenGoesByPlainHTTPBeyondLoopback(t *testing.T) {
	t.Parallel()
	page, security := browsertest.New(t), coordinatortest.NewSecurity(t)
	authority, err := access.Open(access.Files{Access: security.Files.Access})
	require.NoError(t, err)
	d := dashboard{page, t, coordinatortest.Start(t, store.Config{DataDir: t.TempDir()}, func(s *server.Server) {
		s.Site = web.Site{Hosts: []string{browsertest.RemoteHost}}
		assert.NoError(t, s.Secure(authority))
	})}
	site := "http://" + strings.Replace(d.c.HTTPAddr, "127.0.0.1", browsertest.RemoteHost, 1)
	// Open would fail the test for Chromium's own complaint about such an origin.
	d.Run(`setTimeout(() => location.assign("` + site + `"))`)
	d.sees("#sign-in", "plain http")
	assert.Zero(t, d.count("#token"))

	// Were this good token sent, the page would open.
	d.Run(`sessionStorage.setItem("ringward.token", "` + security.AdminToken + `"); document.body.replaceChildren(); setTimeout(() => location.reload())`)
	d.sees("#sign-in", "plain http")
}
