package deploy_test

import (
	"crypto/tls"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// installation is what a recipe starts.
type installation struct {
	*site
	insecure                    bool
	etcd, coordinators, members []process
}

// check starts the installation from the secrets of a recipe, uses it, and takes etcd away.
func (in installation) check(recipe string) {
	t := in.t
	require.Len(t, in.etcd, 3)
	require.Len(t, in.coordinators, 3)
	buildPrograms(t)
	for _, p := range slices.Concat(in.etcd, in.coordinators) {
		in.address(p.host)
	}
	web, admin, etcdClient := "http://", in.shell, []tls.Certificate(nil)
	if !in.insecure {
		in.makeSecrets(recipe)
		web, admin = "https://", in.with("RINGWARD_CA_FILE=secrets/coordinator/ca.crt", "RINGWARD_TOKEN_FILE=secrets/admin.token")
		etcdClient = append(etcdClient, in.certificate("etcd-client"))
		in.run(linesWith(documented(t, "The example workload"), "^coordinator token"))
		in.run("mkdir secrets/cache; cp secrets/coordinator/ca.crt secrets/cache; cp secrets/cache.token secrets/cache/token")
	}

	var stopEtcd []func()
	for _, p := range in.etcd {
		stopEtcd = append(stopEtcd, in.start(p))
	}
	for _, p := range in.etcd {
		in.await(web+in.address(p.host)+":2379/health", http.StatusOK, etcdClient...)
		in.awaitProbes(p)
	}
	for _, p := range in.coordinators {
		in.start(p)
	}
	for _, p := range in.coordinators {
		in.await(web+in.address(p.host)+":7401/readyz", http.StatusOK)
		in.awaitProbes(p)
	}
	if !in.insecure {
		in.checkSecured(recipe)
	}

	admin = admin.with("RINGWARD_SERVER=" + in.follower(admin))
	admin.run("coordinator ring create cache")
	for _, p := range in.members {
		in.start(p)
	}
	if in.members == nil {
		// It knows only a follower, and its check is of that follower's own port.
		server := in.follower(admin)
		in.start(process{host: "agent", argv: []string{
			bin + "/coordinator", "agent", "--server=" + server, "--ring=cache", "--id=example-0", "--address=" + server,
			"--ca-file=secrets/cache/ca.crt", "--token-file=secrets/cache/token",
		}})
	}
	admin.awaitOutput("coordinator lookup key --ring cache -o tsv", "example-0")
	admin.run("coordinator load cache") // only the leader has it

	in.freeSpace(recipe)

	stopEtcd[1]()
	stopEtcd[2]()
	// Without a quorum, the last member is not ready, and nor is it restarted.
	for kind, probe := range in.etcd[0].probes {
		want := http.StatusOK
		if kind == "readiness" {
			want = http.StatusServiceUnavailable
		}
		in.await(in.url(in.etcd[0], probe), want)
	}
	stopEtcd[0]()
	for _, p := range in.coordinators {
		in.await(web+in.address(p.host)+":7401/readyz", http.StatusServiceUnavailable)
		in.awaitProbes(p)
		assert.Contains(t, admin.run("coordinator lookup key --ring cache --stale --server "+in.address(p.host)+":7400"), "example-0")
	}
}

// freeSpace runs the runbook's etcdctl where the manual does: in etcd's container, or on its machine.
func (in installation) freeSpace(recipe string) {
	member := in.etcd[0]
	variables, sh := member.env, in.shell
	if recipe == "systemd" {
		variables = strings.Fields(strings.ReplaceAll(documented(in.t, "etcdctl with systemd"), "export ", ""))
		sh = sh.with("PATH=" + os.Getenv("PATH")) // Debian's
	}
	for _, variable := range variables {
		if strings.HasPrefix(variable, "ETCDCTL_") {
			sh = sh.with(in.local(member, variable))
		}
	}
	assert.Equal(in.t, len(in.etcd), strings.Count(sh.run(documented(in.t, "Freeing space in etcd")), "Finished defragmenting"))
}

// follower waits until a coordinator reaches both others and all of etcd, and gives one that does not lead.
func (in installation) follower(admin shell) (address string) {
	require.EventuallyWithT(in.t, func(t *assert.CollectT) {
		output, err := admin.try("coordinator status -o json --server " + in.address(in.coordinators[0].host) + ":7400")
		require.NoError(t, err)
		var status pb.GetStatusResponse
		require.NoError(t, protojson.Unmarshal([]byte(output), &status))
		require.Len(t, status.GetCoordinators(), 3)
		require.Len(t, status.GetEtcd(), 3)
		for i, c := range status.GetCoordinators() {
			require.Empty(t, c.GetError())
			require.Empty(t, status.GetEtcd()[i].GetErrors())
			require.Equal(t, i == 0, c.GetLeader())
			address = c.GetAddress()
		}
	}, patience, interval)
	return address
}

func (in installation) checkSecured(recipe string) {
	t := in.t
	// The names were mapped to addresses, so no handshake has checked them.
	for name, processes := range map[string][]process{"coordinator": in.coordinators, "etcd": in.etcd} {
		for _, p := range processes {
			require.NoError(t, in.certificate(name).Leaf.VerifyHostname(p.host))
		}
	}

	if recipe == "Compose" {
		assert.Empty(t, in.run("find secrets/coordinator secrets/access secrets/etcd secrets/etcd-client ! -perm -004"), "the containers' user must read these")
	}

	coordinator, etcd := in.address(in.coordinators[0].host), in.address(in.etcd[0].host)
	in.await("https://"+coordinator+":7401/metrics", http.StatusUnauthorized)
	_, err := in.try("coordinator ring list --ca-file secrets/coordinator/ca.crt --server " + coordinator + ":7400")
	require.ErrorContains(t, err, "token")

	_, err = in.get("https://" + etcd + ":2379/version")
	require.Error(t, err, "etcd wants a certificate")
	in.await("https://"+etcd+":2380/version", http.StatusOK, in.certificate("etcd"))
	_, err = in.get("https://"+etcd+":2380/version", in.certificate("etcd-client"))
	require.Error(t, err, "a client is no peer")
}
