package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

type secretKey struct{ Name, Key string }

type podMonitor struct {
	Spec struct {
		Selector struct {
			Labels map[string]string `yaml:"matchLabels"`
		}
		Endpoints []struct {
			Port, Path, Scheme string
			Authorization      struct{ Credentials secretKey }
			TLS                struct {
				CA         struct{ Secret secretKey }
				ServerName string `yaml:"serverName"`
			} `yaml:"tlsConfig"`
			Relabelings []struct{ Replacement string }
		} `yaml:"podMetricsEndpoints"`
	}
}

// scrapeAsThePodMonitor does the operator's and Prometheus's part, with the manual's Secret.
func (in installation) scrapeAsThePodMonitor(values string) {
	t := in.t
	values += " --set podMonitor.enabled=true"
	if !in.insecure {
		values += ",podMonitor.secret=prometheus"
		in.run(linesWith(documented(t, "Metrics"), "^coordinator token"))
		in.run("mkdir secrets/prometheus; cp secrets/coordinator/ca.crt secrets/prometheus; cp secrets/prometheus.token secrets/prometheus/token")
	}
	var monitor podMonitor
	require.NoError(t, yaml.Unmarshal([]byte(in.run(template+values+" --show-only templates/podmonitor.yaml")), &monitor))
	require.Len(t, monitor.Spec.Endpoints, 1)
	endpoint := monitor.Spec.Endpoints[0]
	assert.Equal(t, "coordinator", monitor.Spec.Selector.Labels["app.kubernetes.io/component"])
	assert.Equal(t, "ringward", endpoint.Relabelings[0].Replacement)
	port := regexp.MustCompile(`name: ` + endpoint.Port + `, containerPort: (\d+)`).FindStringSubmatch(read(t, "chart/templates/coordinator.yaml"))
	require.NotNil(t, port)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, endpoint.Scheme+"://"+in.address(in.coordinators[0].host)+":"+port[1]+endpoint.Path, nil)
	require.NoError(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: endpoint.TLS.ServerName}
	if !in.insecure {
		secret := func(s secretKey) string { return read(t, in.path("secrets/"+s.Name+"/"+s.Key)) }
		require.NotEmpty(t, config.ServerName, "only this test's certificate has the pods' addresses")
		config.RootCAs.AppendCertsFromPEM([]byte(secret(endpoint.TLS.CA.Secret)))
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(secret(endpoint.Authorization.Credentials)))
	}
	client := http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := client.Do(request)
		require.NoError(t, err)
		defer func() { assert.NoError(t, response.Body.Close()) }()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Contains(t, string(body), "ringward_leader")
	}, patience, interval)
}
