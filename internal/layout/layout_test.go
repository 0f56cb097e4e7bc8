// Package layout holds the packages to their layers.
package layout

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/ringward/ringward/"

func TestPackagesLinkOnlyWhatTheyMay(t *testing.T) {
	const (
		core  = `api/.+|internal/ring(/.+)?`
		heavy = `etcd|cobra|prometheus`
	)
	for name, rule := range map[string]struct{ ours, never string }{
		"internal/ring":         {core, heavy},
		"internal/watch":        {core, heavy},
		"internal/store":        {core + `|internal/store/storepb`, ""},
		"internal/control":      {core + `|internal/store(/storepb)?|internal/control/load|internal/access`, ""},
		"internal/control/load": {core, heavy},
		"internal/bounded":      {core, heavy},
		"internal/web":          {`api/.+|internal/web/.+`, heavy},
		"client":                {core + `|internal/bounded|internal/pemfile`, heavy},
		"clientmetrics":         {core + `|internal/bounded|internal/pemfile|client`, `etcd|cobra`},
		"member":                {core + `|internal/bounded|internal/pemfile|client`, heavy},
		"grpcring":              {core + `|internal/bounded|internal/pemfile|client`, heavy},
	} {
		listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+name).Output()
		require.NoError(t, err)
		for path := range strings.FieldsSeq(string(listing)) {
			if ours, ok := strings.CutPrefix(path, module); ok && ours != name {
				assert.Regexp(t, `^(`+rule.ours+`)$`, ours, "linked by %s", name)
			} else if rule.never != "" {
				assert.NotRegexp(t, rule.never, path, "linked by %s", name)
			}
		}
	}
}
