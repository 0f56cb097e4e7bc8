package deploy_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnit(t *testing.T) {
	need(t, "systemd-analyze")
	buildPrograms(t)
	sh := newShell(t)
	sh.run("sed s,/usr/local/bin," + bin + ", deploy/systemd/ringward.service >ringward.service")
	// A misspelt setting is only a warning.
	assert.Empty(t, linesWith(sh.run("systemd-analyze verify ./ringward.service 2>&1"), "ringward"))
	sh.run("systemd-analyze security --offline=true --threshold=15 ./ringward.service")
}

func TestSystemd(t *testing.T) {
	need(t, "etcd", "etcdctl", "openssl")
	in := installation{site: newSite(t)}
	setting := func(name string) string {
		return strings.TrimSpace(strings.TrimPrefix(linesWith(read(t, "systemd/ringward.service"), "^"+name+"="), name+"="))
	}
	assert.Equal(t, "/etc/ringward/ringward.env", setting("EnvironmentFile"))

	for _, name := range []string{"host-1", "host-2", "host-3"} {
		variables := func(file string) []string {
			edited := regexp.MustCompile(`(?s)# This machine.*?\n\n`).ReplaceAllStringFunc(read(t, file), strings.NewReplacer("host-1", name).Replace)
			return strings.Fields(linesWith(edited, "^[^#]"))
		}
		host := name + ".example.com"
		mounts := map[string]string{"/etc/ringward": in.path("secrets"), "/etc/etcd": in.path("secrets/etcd"), "/var/lib": t.TempDir()}
		in.etcd = append(in.etcd, process{host: host, mounts: mounts, argv: []string{"etcd"}, env: variables("systemd/etcd.env")})
		in.coordinators = append(in.coordinators, process{
			host: host, mounts: mounts,
			argv: strings.Fields(strings.Replace(setting("ExecStart"), "/usr/local/bin", bin, 1)),
			env:  append(strings.Fields(setting("Environment")), variables("systemd/ringward.env")...),
		})
	}
	in.check("systemd")
}
