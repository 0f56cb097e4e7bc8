package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// destination is a file that a flag named for writing.
type destination struct {
	// stdout is set in place of path.
	stdout io.Writer
	// path has no symbolic link, which a rename would replace.
	path   string
	exists bool
}

func (p Process) destination(path string) (destination, error) {
	if path == standardStream {
		return destination{stdout: p.Stdout}, nil
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return destination{path: path}, nil
	case err != nil:
		return destination{}, err
	case !info.Mode().IsRegular():
		return destination{}, fmt.Errorf("%s is not a regular file; name one, or leave --file out for standard output", path)
	}
	target, err := filepath.EvalSymlinks(path)
	return destination{path: target, exists: true}, err
}

// content is what is there now, and nil if that is only white space.
func (d destination) content() ([]byte, error) {
	if !d.exists {
		return nil, nil
	}
	content, err := os.ReadFile(d.path)
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, err
	}
	return content, err
}

// replacePrivately leaves a file that only its owner can read, and only if write succeeds.
func (d destination) replacePrivately(write func(io.Writer) error) error {
	if d.stdout != nil {
		return write(d.stdout)
	}
	// renameio streams a file only on Unix.
	file, err := os.CreateTemp(filepath.Dir(d.path), "."+filepath.Base(d.path)+".*")
	if err != nil {
		return fmt.Errorf("write %s: %w", d.path, err)
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), d.path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	// This makes the new name outlast a power cut, on the systems that allow it.
	if dir, err := os.Open(filepath.Dir(d.path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

// replace never lets a reader see half a file, and keeps an existing one's permissions.
func (d destination) replace(content []byte) error {
	if d.stdout != nil {
		_, err := d.stdout.Write(content)
		return err
	}
	if err := maybe.WriteFile(d.path, content, 0o666); err != nil {
		return fmt.Errorf("write %s: %w", d.path, err)
	}
	return nil
}
