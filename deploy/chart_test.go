package deploy_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

const (
	template  = "helm template ringward deploy/chart -n ringward "
	ownImages = "--set image=ringward,etcd.image=ringward-etcd "
	secured   = ownImages + "-f deploy/chart/secured.yaml "
)

var variants = map[string]string{
	"secured":  secured + "--set example.enabled=true,example.secret=cache,tls.clientCASecret=ringward-coordinator",
	"insecure": ownImages + "--set insecure=true,example.enabled=true",
	"external": "--set image=ringward,tls.secret=a,access.secret=b,etcd.endpoints={https://etcd:2379},etcd.clientSecret=c,etcd.clientCertificate=false",
	"tuned": secured + "--set coordinator.replicas=5,coordinator.env[0].name=RINGWARD_LOG_LEVEL,coordinator.env[0].value=debug," +
		"imagePullSecrets[0].name=pull,etcd.storageClassName=fast,etcd.nodeSelector.disk=ssd,etcd.tolerations[0].operator=Exists," +
		"coordinator.podAnnotations.team=storage,spread.zones=DoNotSchedule",
}

func TestChartLints(t *testing.T) {
	need(t, "helm")
	for _, values := range variants {
		newShell(t).run("helm lint --strict deploy/chart " + values)
	}
}

func TestChartRefuses(t *testing.T) {
	need(t, "helm")
	for values, want := range map[string]string{
		"--set insecure=true":                               "- image is not set; build deploy/Dockerfile",
		ownImages:                                           "tls.secret is not set; name a Secret, or choose insecure=true",
		secured + "--set access.secret=":                    "access.secret is not set",
		secured + "--set etcd.secret=":                      "etcd.secret is not set",
		secured + "--set example.enabled=true":              "example.secret is not set",
		secured + "--set podMonitor.enabled=true":           "podMonitor.secret is not set",
		secured + "--set insecure=true":                     `tls.secret is "ringward-coordinator", but insecure=true would not use it`,
		secured + "--set etcd.endpoints={http://etcd:2379}": `etcd.endpoints has "http://etcd:2379"`,
		secured + "--set etcd.compactionRetention=0m":       "compactionRetention",
		secured + "--set coordinator.replica=3":             "replica",
		ownImages + "--set-string insecure=false":           "boolean",
	} {
		_, err := newShell(t).try(template + values)
		assert.ErrorContains(t, err, want, values)
	}
}

func TestChartRuns(t *testing.T) {
	need(t, "helm", "memcached", "openssl")
	for _, variant := range []string{"secured", "insecure"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			in := installation{site: newSite(t), insecure: variant == "insecure"}
			for _, w := range workloads[podSpec](t, in.run(template+variants[variant]+",example.replicas=1")) {
				group := map[string]*[]process{"ringward": &in.coordinators, "ringward-etcd": &in.etcd, "ringward-example": &in.members}[w.Metadata.Name]
				for i := range w.Spec.Replicas {
					*group = append(*group, in.pod(w, i)...)
				}
			}
			require.Len(t, in.members, 2)
			// The pod would not be root, which memcached refuses to be.
			in.members[0].argv = append(in.members[0].argv, "--user=nobody")
			in.check("Helm")
			in.scrapeAsThePodMonitor(variants[variant])
		})
	}
}

// workload is a StatefulSet or a Deployment.
type workload[Pod any] struct {
	Metadata struct{ Name, Namespace string }
	Spec     struct {
		Replicas    int
		ServiceName string `yaml:"serviceName"`
		Template    struct{ Spec Pod }
	}
}

func workloads[Pod any](t *testing.T, manifests string) (found []workload[Pod]) {
	for decoder := yaml.NewDecoder(strings.NewReader(manifests)); ; {
		var w workload[Pod]
		err := decoder.Decode(&w)
		if errors.Is(err, io.EOF) {
			require.NotEmpty(t, found)
			return found
		}
		require.NoError(t, err)
		if w.Spec.Replicas > 0 {
			found = append(found, w)
		}
	}
}

type podSpec struct {
	Containers []struct {
		Image         string
		Command, Args []string
		Env           []struct {
			Name, Value string
			From        map[string]map[string]string `yaml:"valueFrom"`
		}
		Ports     []map[string]string
		Mounts    []map[string]string `yaml:"volumeMounts"`
		Startup   httpProbe           `yaml:"startupProbe"`
		Readiness httpProbe           `yaml:"readinessProbe"`
		Liveness  httpProbe           `yaml:"livenessProbe"`
	}
	Volumes []struct {
		Name   string
		Secret map[string]string
	}
}

type httpProbe struct {
	Get struct{ Scheme, Port, Path string } `yaml:"httpGet"`
}

// pod does a kubelet's part for one replica.
func (s *site) pod(w workload[podSpec], ordinal int) (processes []process) {
	name := fmt.Sprint(w.Metadata.Name, "-", ordinal)
	host := name + "." + w.Spec.ServiceName + "." + w.Metadata.Namespace + ".svc"
	fields := map[string]string{"metadata.name": name, "status.podIP": s.address(host)}
	volumes := map[string]string{"data": s.t.TempDir()}
	for _, volume := range w.Spec.Template.Spec.Volumes {
		volumes[volume.Name] = s.path("secrets/" + strings.TrimPrefix(volume.Secret["secretName"], "ringward-"))
	}

	for _, c := range w.Spec.Template.Spec.Containers {
		c.Args = slices.Clone(c.Args)
		var env []string
		for _, variable := range c.Env {
			value := variable.Value + fields[variable.From["fieldRef"]["fieldPath"]]
			env = append(env, variable.Name+"="+value)
			for i, arg := range c.Args {
				c.Args[i] = strings.ReplaceAll(arg, "$("+variable.Name+")", value)
			}
		}
		p := container(s.t, c.Image, c.Command, c.Args, env)
		p.host, p.mounts = host, map[string]string{}
		for _, mount := range c.Mounts {
			require.Contains(s.t, volumes, mount["name"])
			p.mounts[mount["mountPath"]+"/"] = volumes[mount["name"]] + "/"
		}
		ports := map[string]string{}
		for _, port := range c.Ports {
			ports[port["name"]] = port["containerPort"]
		}
		p.probes = map[string]probe{}
		for kind, check := range map[string]httpProbe{"startup": c.Startup, "readiness": c.Readiness, "liveness": c.Liveness} {
			p.probes[kind] = probe{strings.ToLower(cmp.Or(check.Get.Scheme, "HTTP")), ports[check.Get.Port] + check.Get.Path}
		}
		processes = append(processes, p)
	}
	return processes
}
