package deploy_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompose(t *testing.T) {
	need(t, "docker-compose", "openssl")
	in := installation{site: newSite(t)}
	var project struct {
		Services map[string]struct {
			Image               string
			Entrypoint, Command []string
			Environment         map[string]string
			Volumes             []struct{ Type, Source, Target string }
			Ports               []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	// A copy, so that the paths to the secrets lead to this site's.
	in.run("mkdir -p copy; cp -r deploy/compose copy")
	require.NoError(t, json.Unmarshal([]byte(in.run("docker-compose -f copy/compose/compose.yaml config --format json")), &project))

	for name, service := range project.Services {
		var env []string
		for variable, value := range service.Environment {
			env = append(env, variable+"="+value)
		}
		p := container(t, service.Image, service.Entrypoint, service.Command, env)
		p.host, p.mounts = name, map[string]string{}
		for _, volume := range service.Volumes {
			if p.mounts[volume.Target] = volume.Source; volume.Type == "volume" {
				p.mounts[volume.Target] = filepath.Join(in.dir, "volumes", volume.Source)
			}
		}
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP)
		}
		if strings.HasPrefix(name, "etcd") {
			assert.Empty(t, service.Ports)
			in.etcd = append(in.etcd, p)
		} else {
			in.coordinators = append(in.coordinators, p)
		}
	}
	in.check("Compose")
}
