//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// replaceSecret keeps the owner too: after sudo, the coordinator must still be able to read it.
func replaceSecret(path string, content []byte) error {
	next, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }() // only a temporary file is at stake
	if old, err := os.Stat(path); err == nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			if err := next.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return fmt.Errorf("keep its owner: %w; run this as that user", err)
			}
		}
	}
	if _, err := next.Write(content); err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}
