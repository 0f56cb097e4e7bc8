package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringward/ringward/internal/store"
)

// storeFlags say where a coordinator keeps its rings.
type storeFlags struct {
	demo    bool
	dataDir string
	etcd    etcdFlags
}

func (f *storeFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.demo, "demo", false, "serve six sample nodes from a store that is removed on exit")
	addPath(cmd, &f.dataDir, "data-dir", "", "the embedded store's directory (default ~/.local/state/ringward)")
	f.etcd.register(cmd)
}

// choose leaves at most one kind of store selected.
func (f *storeFlags) choose(flags *pflag.FlagSet) error {
	kind, err := oneAlternative(flags, "demo", "data-dir", "etcd")
	if err != nil {
		return err
	}
	f.demo = kind == "demo"
	if kind != "etcd" {
		f.etcd.endpoints = ""
	}
	return f.etcd.choose(flags)
}

// config describes the chosen store. discard removes it if it is a throwaway.
func (f *storeFlags) config(getenv func(string) string, log *slog.Logger) (config store.Config, discard func() error, err error) {
	discard = func() error { return nil }
	switch {
	case f.demo:
		config.DataDir, err = os.MkdirTemp("", "ringward-demo-")
		discard = func() error { return os.RemoveAll(config.DataDir) }
	case f.etcd.endpoints != "":
		config, err = f.etcd.config(log)
	case f.dataDir != "":
		config.DataDir, err = filepath.Abs(f.dataDir)
	default:
		config.DataDir, err = defaultDataDir(getenv)
	}
	return config, discard, err
}

// defaultDataDir follows the XDG rules, which ignore a relative path.
func defaultDataDir(getenv func(string) string) (string, error) {
	if state := getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "ringward"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no default data directory, as %w; give --data-dir", err)
	}
	return filepath.Join(home, ".local", "state", "ringward"), nil
}
