// Package layout holds the packages to their layers.
package layout

import (
	"encoding/json"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root, module = "../..", "github.com/ringward/ringward/"

// All patterns are regular expressions that match a whole path. Ours lack the module's prefix.
const (
	api      = `api/.+`
	core     = api + `|internal/ring(/scheme|/handoff)?|internal/pause`
	public   = `client|clientmetrics|member|grpcring`
	examples = `examples/.+`
	// forTests is the packages that only tests import, or that have only tests.
	forTests = `internal/(.+test|compat|faults|fencing|layout)|deploy(/monitoring)?`
)

// mayImport has exactly one rule for each package: which of ours it may import, tests aside.
var mayImport = map[string]string{
	api:                                  ``,
	`internal/(pause|pemfile)`:           ``,
	`internal/ring`:                      api + `|internal/ring/(allocate|scheme|handoff)`,
	`internal/ring/allocate`:             ``,
	`internal/ring/scheme`:               `internal/ring/allocate`,
	`internal/ring/handoff`:              api + `|internal/ring/allocate`,
	`internal/ring/simulate`:             core,
	`internal/(backup|bounded)`:          core,
	`internal/access`:                    core + `|internal/pemfile`,
	`internal/store(/storepb)?`:          core + `|internal/store/storepb`,
	`internal/watch`:                     core,
	`internal/control/load`:              core,
	`internal/control`:                   core + `|internal/(store|control/load)`,
	`internal/web(/ringward/v1)?`:        api + `|internal/web/ringward/v1`,
	`internal/server`:                    core + `|internal/(ring/simulate|access|backup|store|watch|control)`,
	`internal/cli(/.+)?|cmd/coordinator`: `.+`,
	`client`:                             core + `|internal/(bounded|pemfile)`,
	`member|grpcring`:                    core + `|internal/bounded|client`,
	`clientmetrics`:                      `client`,
	examples:                             api + `|` + public + `|` + examples,
	forTests:                             `.+`,
}

// importedOnlyBy says who may import something directly.
var importedOnlyBy = map[string]string{
	`go.etcd.io/etcd/.+`:  `internal/store(/etcdtest)?`,
	`github.com/spf13/.+`: `internal/cli`,
	forTests:              forTests,
	examples:              examples,
}

// neverLinks says what must not come in by any path.
var neverLinks = map[string]string{
	public:                   `.*(etcd|cobra).*|internal/server`,
	`client|member|grpcring`: `.*prometheus.*`,
}

var compiled = map[string]*regexp.Regexp{}

func matches(pattern, path string) bool {
	if compiled[pattern] == nil {
		compiled[pattern] = regexp.MustCompile(`^(` + pattern + `)$`)
	}
	return compiled[pattern].MatchString(path)
}

type goPackage struct {
	ImportPath    string
	Imports, Deps []string
}

func listPackages(t *testing.T) (packages []goPackage) {
	// The test cache sees what this process reads, and not what "go list" does.
	require.NoError(t, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}))
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-C", root, "-json=ImportPath,Imports,Deps", "./...").Output()
	require.NoError(t, err)
	for decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(string(listing), module, ""))); decoder.More(); {
		var p goPackage
		require.NoError(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	require.NotEmpty(t, packages)
	return packages
}

func TestImportsFollowTheLayers(t *testing.T) {
	packages := listPackages(t)
	isOurs := func(path string) bool {
		return slices.ContainsFunc(packages, func(p goPackage) bool { return p.ImportPath == path })
	}
	for _, p := range packages {
		var rules []string
		for pattern, rule := range mayImport {
			if matches(pattern, p.ImportPath) {
				rules = append(rules, rule)
			}
		}
		if !assert.Len(t, rules, 1, "%s needs one rule in mayImport", p.ImportPath) {
			continue
		}
		for _, imported := range p.Imports {
			allowed := !isOurs(imported) || matches(rules[0], imported)
			for pattern, importers := range importedOnlyBy {
				allowed = allowed && (!matches(pattern, imported) || matches(importers, p.ImportPath))
			}
			assert.True(t, allowed, "%s must not import %s", p.ImportPath, imported)
		}
		for pattern, banned := range neverLinks {
			if matches(pattern, p.ImportPath) {
				assert.Empty(t, slices.DeleteFunc(slices.Clone(p.Deps), func(dep string) bool { return !matches(banned, dep) }), "linked by %s", p.ImportPath)
			}
		}
	}
}
