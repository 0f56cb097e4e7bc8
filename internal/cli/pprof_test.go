package cli

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProfilesAreOnlyOnTheirOwnLoopbackPort(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	sh.fails(exitUsage, `--pprof ":0" is not a loopback HOST:PORT`, "serve --demo --insecure --pprof :0")

	coordinator := sh.serve("--demo --pprof 127.0.0.1:0")
	profiles := regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(coordinator.stderr.String())[1]
	for address, code := range map[string]int{
		profiles + "heap": http.StatusOK, profiles + "cmdline": http.StatusNotFound,
		printedAfter(coordinator, "HTTP") + "/debug/pprof/heap": http.StatusNotFound,
	} {
		response, err := http.Get(address)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, code, response.StatusCode, address)
	}
}
