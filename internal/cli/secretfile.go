package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const lockPatience = 5 * time.Second

// editSecretFile replaces a file at once, or makes one that only its owner can read.
// Edits take turns, so none is lost.
func (p Process) editSecretFile(ctx context.Context, path string, edit func([]byte) ([]byte, error)) (err error) {
	file, err := p.destination(path)
	if err != nil {
		return err
	}
	lock := file.path + ".lock"
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		err := os.Mkdir(lock, 0o700)
		if errors.Is(err, fs.ErrExist) {
			return struct{}{}, fmt.Errorf("another command is editing it; if none is, remove %s", lock)
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(lockPatience))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(lock)) }()

	content, err := os.ReadFile(file.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if content, err = edit(content); err != nil {
		return err
	}
	return replaceSecret(file.path, content)
}
