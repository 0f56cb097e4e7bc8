package deploy_test

import (
	"debug/buildinfo"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkServes runs a program that is in the site's directory, far from the checkout.
func (s *site) checkServes(program string) {
	address := s.address("alone")
	s.start(process{host: "alone", env: []string{"TMPDIR=" + s.dir}, argv: []string{s.path(program), "serve", "--demo", "--listen=alone:7400", "--http=alone:7401"}})
	for _, path := range []string{"/readyz", "/", "/dashboard/main.js"} {
		s.await("http://"+address+":7401"+path, 200)
	}
	assert.Contains(s.t, s.run(s.path(program)+" lookup key --server "+address+":7400"), "cache-")
}

func TestRelease(t *testing.T) {
	need(t, "make", "git", "tar", "sha256sum")
	buildPrograms(t) // or both would compile the same packages
	s := newSite(t)
	release := "make release VERSION=v1.2.3 PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH
	if !exactBuild {
		release += " RELEASE_ENV="
	}
	inCheckout(t).run(release + " DIST=" + s.path("dist"))

	name := "ringward_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	assert.Equal(t, name+".tar.gz: OK\n", s.run("cd dist; sha256sum -c SHA256SUMS"))
	s.run("tar -xzf dist/" + name + ".tar.gz")
	assert.FileExists(t, s.path(name+"/LICENSE"))
	assert.Contains(t, s.run(name+"/coordinator version; test -x "+name+"/deploy/certificates.sh"), "coordinator v1.2.3 ")
	s.checkServes(name + "/coordinator")

	if exactBuild {
		build, err := buildinfo.ReadFile(s.path(name + "/coordinator"))
		require.NoError(t, err)
		assert.Subset(t, build.Settings, []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}})
	}
}

func TestGoInstall(t *testing.T) {
	if !exactBuild {
		t.Skip("this test fills a module cache of its own; set RINGWARD_EXACT_BUILD=1")
	}
	need(t, "git")
	s, checkout := newSite(t), inCheckout(t)
	checkout.run("git clone --quiet --bare . " + s.path("ringward.git"))
	s.run("git -C ringward.git tag --force v0.99.0")
	// Ringward comes from that repository, and the rest from what the checkout has downloaded.
	downloads := strings.TrimSpace(checkout.run("go mod download; go env GOMODCACHE")) + "/cache/download"
	checkout.dir = s.dir
	checkout.with(
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+s.path("ringward.git")+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/ringward/ringward",
		"GIT_ALLOW_PROTOCOL=file", "GOPRIVATE=github.com/ringward/ringward", "GOPROXY=file://"+downloads, "GOSUMDB=off",
		"GOMODCACHE="+s.path("modules"), "GOBIN="+s.dir, "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
	).run("go install github.com/ringward/ringward/cmd/coordinator@v0.99.0")

	assert.Contains(t, s.run("./coordinator version"), "coordinator v0.99.0 ")
	s.checkServes("coordinator")
}
