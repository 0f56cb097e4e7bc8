package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMistakesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	for line, want := range map[string]string{
		"bogus":                                       `unknown command "bogus"`,
		"ring shwo --ring x":                          `unknown command "shwo"; did you mean "show"? (see "coordinator ring --help")`,
		"help node bogus":                             `unknown command "bogus"`,
		"completion bogus":                            `unknown command "bogus"`,
		"completion bash extra":                       `unexpected argument "extra"`,
		"version extra":                               `unexpected argument "extra"`,
		"serve extra":                                 `unexpected argument "extra"`,
		"watch extra":                                 `unexpected argument "extra"`,
		"ring create":                                 "NAME is missing",
		"ring show a b":                               `unexpected argument "b"`,
		"ring show a/b":                               `ring name "a/b"`,
		"ring delete a --ring b":                      `the argument names ring "a", but --ring names "b"`,
		"ring delete --ring=":                         `ring name ""`,
		"ring create a --replicas 0":                  "use a whole number from 1 to 9",
		"ring list -o tsv":                            "use one of table, json",
		"ring list --timeout 5":                       "such as 10s",
		"ring list --server nowhere":                  "is not host:port",
		"ring create a --datacenter dc1":              "such as dc1=3",
		"ring update":                                 "nothing to update",
		"ring convert --scheme jump":                  "use one of balanced",
		"ring rollback a":                             "VERSION is missing",
		"ring rollback a 1 2":                         `unexpected argument "2"`,
		"ring diff a b 1":                             `unexpected argument "b"`,
		"ring diff 1 0":                               "no version 0",
		"ring diff 1 --ranges some":                   `or "all"`,
		"ring import -f x":                            "--from is missing",
		"ring import --from ketama":                   "--file is missing",
		"ring import --from ketama -f x --pool p":     "no pools",
		"ring import --from ketama -f x --replicas 2": "one server",
		"ring export --pool p":                        "need --to twemproxy",
		"ring export --to twemproxy -o json":          "does not read JSON",
		"watch --exec=":                               "it is empty",
		"node add":                                    "ID is missing",
		"node add a b":                                `unexpected argument "b"`,
		"node add a --bogus":                          "unknown flag: --bogus",
		"node add a --weight heavy":                   "use a number",
		"node add a --tokens 1,x":                     "use a whole number from 0",
		"node add a\xff":                              `"a\xff": it is not UTF-8`,
		"node add a --if-version -1":                  "use a whole number",
		"node update a":                               "nothing to update",
		"node replace a":                              "NEW is missing",
		"node remove":                                 "ID is missing",
		"lookup":                                      "exactly one of",
		"lookup a --position 1":                       "exactly one of",
		"lookup --file - --position 1":                "exactly one of",
		"apply":                                       "--file is missing",
		"apply --file ring.yaml --stale":              "unknown flag: --stale",
	} {
		sh.fails(exitUsage, want, line)
	}
	sh.with("RINGWARD_OUTPUT", "xml").fails(exitUsage, `invalid value "xml" in RINGWARD_OUTPUT`, "ring list")
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	assert.Contains(t, sh.ok(""), "Available Commands")
	assert.Contains(t, sh.ok("help node add"), "[$RINGWARD_SERVER]")
	assert.NotContains(t, sh.with("RINGWARD_ETCD_PASSWORD", "hunter2").ok("serve --help"), "hunter2")
	assert.Regexp(t, `^coordinator \S+ go1\S+ \w+/\w+\n$`, sh.ok("version"))
	assert.Equal(t, sh.ok("version"), sh.ok("--version"))
}

func TestNoCoordinator(t *testing.T) {
	t.Parallel()
	sh := offlineShell(t)
	sh.fails(exitUnavailable, `start a coordinator with "serve", or name one with --server`, "ring show")
}

func TestVariables(t *testing.T) {
	t.Parallel()
	sh, coordinator := newShell(t)
	sh.fill("name: cache", 1)
	sh = sh.with("RINGWARD_RING", "cache").with("RINGWARD_OUTPUT", "tsv")
	assert.Equal(t, "k\tn0\n", sh.ok("lookup k"))

	sh = sh.with("RINGWARD_OUTPUT", "json")
	assert.Contains(t, sh.ok("ring show -o table --ring default"), "Ring     default")
	assert.Equal(t, "default", sh.ring("default").GetName(), "an argument beats the variable")
	offlineShell(t).ok("ring list --server", coordinator.Addr)
	offlineShell(t).ok("--server " + coordinator.Addr + " ring list")

	sh = sh.with("RINGWARD_FORCE", "true").with("RINGWARD_DRY_RUN", "true").with("RINGWARD_PRUNE", "true").with("RINGWARD_IF_VERSION", "9")
	sh.fails(exitFailure, "--force", "node remove n0")
	sh.reading("nodes: [{id: other}]").warns("apply --file -")
	assert.Len(t, sh.ring("cache").GetNodes(), 2)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	sh.fill("name: cache", 3)
	complete := func(sh shell, line, typed string) []string {
		stdout, _ := sh.warns("__complete "+line, typed)
		all := lines(stdout)
		return all[:len(all)-1]
	}
	assert.Equal(t, []string{"cache", "default"}, complete(sh, "ring show", ""))
	assert.Equal(t, []string{"cache"}, complete(sh, "lookup --ring", "c"))
	assert.Equal(t, []string{"n0", "n2"}, complete(sh, "node remove --ring cache n1", ""))
	assert.Equal(t, []string{"n1"}, complete(sh.with("RINGWARD_RING", "cache"), "node update", "n1"))
	assert.Equal(t, []string{"table", "json", "tsv"}, complete(sh, "lookup -o", ""))
	assert.Empty(t, complete(sh, "node replace --ring cache n1", ""))
	assert.Empty(t, complete(offlineShell(t), "ring show", ""))
	assert.Contains(t, sh.ok("completion bash"), "__start_coordinator")
}
