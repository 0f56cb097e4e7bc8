package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/tooltest"
)

// process is a command as a deployment file gives it.
type process struct {
	// host is the name by which others reach it.
	host      string
	argv, env []string
	// mounts gives the local directory for each of its own.
	mounts map[string]string
	probes map[string]probe
}

// probe is a URL whose host is left open.
type probe struct{ scheme, portAndPath string }

// site stands in for a network: each host has a loopback address of its own, and keeps its ports.
type site struct {
	shell
	subnet    string
	addresses map[string]string
}

func newSite(t *testing.T) *site {
	return &site{newShell(t), fmt.Sprintf("127.%d.%d.", 1+rand.N(250), rand.N(250)), map[string]string{}}
}

func (s *site) address(host string) string {
	if s.addresses[host] == "" {
		s.addresses[host] = fmt.Sprint(s.subnet, len(s.addresses)+1)
		// Whatever answers there later must be this test's.
		for _, port := range []string{"2379", "2380", "2381", "6443", "7400", "7401", "11211"} {
			listener, err := net.Listen("tcp", s.addresses[host]+":"+port)
			tooltest.Need(s.t, "all of 127.0.0.0/8, with the usual ports free", err)
			require.NoError(s.t, listener.Close())
		}
	}
	return s.addresses[host]
}

var hostAndPort = regexp.MustCompile(`([\w.-]+)(\]?:\d{4,5})\b`)

// local maps addresses and paths, and fails on a host that is not the site's.
func (s *site) local(p process, text string) string {
	text = hostAndPort.ReplaceAllStringFunc(text, func(match string) string {
		groups := hostAndPort.FindStringSubmatch(match)
		host := groups[1]
		if strings.HasPrefix(host, s.subnet) {
			return match
		} else if host == "0.0.0.0" {
			host = p.host
		}
		require.Contains(s.t, s.addresses, host, "in %q", text)
		return s.addresses[host] + groups[2]
	})
	for target, source := range p.mounts {
		text = strings.ReplaceAll(text, "="+target, "="+source)
	}
	// An unmounted XDG_STATE_HOME is the image's default, and unused beside etcd.
	if name, path, found := strings.Cut(text, "=/"); found && !slices.Contains([]string{"PATH", "XDG_STATE_HOME", "--etcd-prefix"}, name) {
		require.True(s.t, strings.HasPrefix("/"+path, os.TempDir()), "nothing is mounted for %q", text)
	}
	return text
}

// start runs a process until stop kills it, or the test ends.
func (s *site) start(p process) (stop func()) {
	s.address(p.host)
	cmd := exec.CommandContext(s.t.Context(), p.argv[0])
	for _, arg := range p.argv[1:] {
		cmd.Args = append(cmd.Args, s.local(p, arg))
	}
	cmd.Env = []string{}
	for _, variable := range p.env {
		cmd.Env = append(cmd.Env, s.local(p, variable))
	}
	var log strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &log, &log
	require.NoError(s.t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have exited
		_ = cmd.Wait()         // and its log says why
	})
	s.t.Cleanup(func() {
		if stop(); s.t.Failed() {
			s.t.Logf("%s\n%s", cmd, log.String()[max(0, log.Len()-2000):])
		}
	})
	return stop
}

// makeSecrets follows a recipe of the manual, and adds the site's addresses to the hosts that it gives.
func (s *site) makeSecrets(heading string) {
	addresses := ",127.0.0.1"
	for _, address := range s.addresses {
		addresses += "," + address
	}
	script := linesWith(documented(s.t, heading), "^deploy/certificates.sh", "^coordinator token", "^chmod")
	s.run(regexp.MustCompile(`(certificates.sh \S+ \S+)( \S+)`).ReplaceAllString(script, "${1}"+addresses+"${2}"+addresses))
}

func (s *site) certificate(name string) tls.Certificate {
	certificate, err := tls.LoadX509KeyPair(s.path("secrets/"+name+"/tls.crt"), s.path("secrets/"+name+"/tls.key"))
	require.NoError(s.t, err)
	return certificate
}

// get trusts the site's two authorities.
func (s *site) get(url string, show ...tls.Certificate) (status int, err error) {
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: show}
	for _, name := range []string{"coordinator", "etcd"} {
		if authority, err := os.ReadFile(s.path("secrets/" + name + "/ca.crt")); err == nil {
			config.RootCAs.AppendCertsFromPEM(authority)
		}
	}
	client := http.Client{Timeout: 15 * time.Second, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func (s *site) await(url string, want int, show ...tls.Certificate) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		status, err := s.get(url, show...)
		require.NoError(t, err)
		assert.Equal(t, want, status)
	}, patience, interval, url)
}

func (s *site) awaitProbes(p process) {
	s.t.Helper()
	for _, probe := range p.probes {
		s.await(s.url(p, probe), http.StatusOK)
	}
}

func (s *site) url(p process, check probe) string {
	return check.scheme + "://" + s.address(p.host) + ":" + check.portAndPath
}

// awaitOutput repeats a script until its output matches.
func (s shell) awaitOutput(script, pattern string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		output, err := s.try(script)
		require.NoError(t, err)
		assert.Regexp(t, pattern, output)
	}, patience, interval, script)
}
