package deploy_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// startAPIServer leaves the site's kubectl and helm pointed at a Kubernetes that has no nodes.
func (s *site) startAPIServer() {
	address, token := s.address("kubernetes"), rand.Text()
	s.run(fmt.Sprintf(`deploy/certificates.sh kube %[1]s %[1]s
		echo %[2]s,admin,1,system:masters >kube/tokens
		kubectl config set-cluster test --server https://%[1]s:6443 --certificate-authority kube/coordinator/ca.crt
		kubectl config set-credentials test --token %[2]s
		kubectl config set-context test --cluster test --user test
		kubectl config use-context test`, address, token))
	s.start(process{host: "kubernetes", argv: []string{
		bin + "/etcd", "--data-dir=kube/data", "--unsafe-no-fsync", "--listen-peer-urls=http://kubernetes:2380",
		"--listen-client-urls=http://kubernetes:2379", "--advertise-client-urls=http://kubernetes:2379",
		"--initial-advertise-peer-urls=http://kubernetes:2380", "--initial-cluster=default=http://kubernetes:2380",
	}})
	s.await("http://"+address+":2379/health", 200)
	s.start(process{host: "kubernetes", argv: []string{
		"kube-apiserver", "--etcd-servers=http://kubernetes:2379", "--bind-address=" + address, "--advertise-address=" + address,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16", "--token-auth-file=kube/tokens",
		"--tls-cert-file=kube/coordinator/tls.crt", "--tls-private-key-file=kube/coordinator/tls.key",
		"--service-account-issuer=test", "--service-account-key-file=kube/etcd/tls.key", "--service-account-signing-key-file=kube/etcd/tls.key",
	}})
	s.awaitOutput("kubectl get --raw /readyz", "^ok")
}

func TestKubernetesAcceptsChart(t *testing.T) {
	need(t, "helm", "kubectl", "kube-apiserver", "openssl")
	buildPrograms(t)
	s := newSite(t)
	s.startAPIServer()

	s.with("IMAGE=ringward", "ETCD_IMAGE=ringward-etcd").run(documented(t, "Helm"))
	s.run(`kubectl label namespace ringward pod-security.kubernetes.io/enforce=restricted
		kubectl -n ringward create serviceaccount default`)
	s.run(linesWith(documented(t, "The example workload"), "^coordinator token", "^kubectl", "^helm"))
	s.run("kubectl -n ringward get deployment/ringward-example; helm uninstall ringward -n ringward")

	// The level is enforced on pods alone, and no controller is here to make them.
	admit := func(pods ...map[string]any) error {
		var manifests []byte
		for _, spec := range pods {
			pod, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]string{"generateName": "pod-"}, "spec": spec})
			require.NoError(t, err)
			manifests = append(manifests, pod...)
		}
		require.NoError(t, os.WriteFile(s.path("pods.json"), manifests, 0o600))
		_, err := s.try("kubectl -n ringward create --validate=strict -f pods.json")
		return err
	}
	var pods []map[string]any
	for _, values := range variants {
		manifests := s.run(template + values + " >chart.yaml; cat chart.yaml")
		s.run("kubectl apply --server-side --dry-run=server --validate=strict --warnings-as-errors -f chart.yaml")
		for _, w := range workloads[map[string]any](t, manifests) {
			pod := w.Spec.Template.Spec
			if w.Metadata.Name == "ringward-etcd" {
				volumes, _ := pod["volumes"].([]any)
				pod["volumes"] = append(volumes, map[string]any{"name": "data", "persistentVolumeClaim": map[string]string{"claimName": "data"}})
			}
			pods = append(pods, pod)
		}
	}
	require.NoError(t, admit(pods...))

	// Both checks are able to fail.
	delete(pods[0], "securityContext")
	require.ErrorContains(t, admit(pods[0]), `violates PodSecurity "restricted`)
	_, err := s.try("sed s/minReadySeconds/minReadySecond/ chart.yaml | kubectl apply --server-side --dry-run=server --validate=strict -f -")
	require.ErrorContains(t, err, "minReadySecond")
}
