// Package monitoring holds the alert rules and the dashboard to the real programs.
package monitoring

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/ringward/ringward/internal/tooltest"
)

const manual = "../../docs/monitoring.md"

// command runs a program of Debian's prometheus package until the test ends.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	tooltest.Need(t, "the Debian package prometheus", cmd.Err)
	return cmd
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// load takes YAML or JSON.
func load[T any](t *testing.T, path string) (document T) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(read(t, path)), &document))
	return document
}

// captures gives the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

type rule struct {
	Alert, Expr string
	Annotations map[string]string
}

func rules(t *testing.T) (all []rule) {
	t.Helper()
	for _, group := range load[struct{ Groups []struct{ Rules []rule } }](t, "alerts.yml").Groups {
		all = append(all, group.Rules...)
	}
	require.NotEmpty(t, all)
	return all
}

func TestRulesPassTheirUnitTests(t *testing.T) {
	t.Parallel()
	output, err := command(t, "promtool", "test", "rules", "alerts_test.yml").CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestEachAlertIsTestedFiringAndNot(t *testing.T) {
	t.Parallel()
	type check struct {
		Expr    string
		Samples []struct{ Labels string } `yaml:"exp_samples"`
	}
	type unitTest struct {
		Checks []check `yaml:"promql_expr_test"`
	}
	fired, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range load[struct{ Tests []unitTest }](t, "alerts_test.yml").Tests {
		for _, c := range test.Checks {
			for _, alert := range captures(`alertname="(\w+)"`, c.Expr) {
				fired[alert], quiet[alert] = fired[alert] || len(c.Samples) > 0, quiet[alert] || len(c.Samples) == 0
			}
		}
	}
	for _, r := range rules(t) {
		assert.True(t, fired[r.Alert], "no test fires %s", r.Alert)
		assert.True(t, quiet[r.Alert], "no test keeps %s quiet", r.Alert)
	}
}

func TestEachAlertHasARunbookEntry(t *testing.T) {
	t.Parallel()
	var alerts []string
	for _, r := range rules(t) {
		alerts = append(alerts, r.Alert)
		assert.Regexp(t, "/docs/monitoring.md#"+strings.ToLower(r.Alert)+"$", r.Annotations["runbook_url"])
	}
	assert.Equal(t, alerts, captures(`### (Ringward\w+)\n\n(?:.+\n)+\n- \*\*Check:\*\* (?:.+\n)+?- \*\*Mend:\*\* `, read(t, manual)))
}
