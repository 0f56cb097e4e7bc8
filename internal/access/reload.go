package access

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ringward/ringward/internal/pemfile"
)

const maxFileBytes = 16 << 20

// reloaded is the last good value of some files. They are read whole and by name,
// which follows a swapped symbolic link and trusts no modification time.
type reloaded[T any] struct {
	what  string
	paths []string
	parse func(contents [][]byte) (*T, error)
	// value is nil if there are no paths.
	value atomic.Pointer[T]
	// seen is the latest reading, and judged the last one that was taken or refused.
	seen, judged reading
	// failing is set if judged was refused.
	failing atomic.Bool
	// early is set if it was refused only until its time comes.
	early bool
}

type reading struct {
	contents [][]byte
	err      error
}

func (r reading) equal(other reading) bool {
	return fmt.Sprint(r.err) == fmt.Sprint(other.err) && slices.EqualFunc(r.contents, other.contents, bytes.Equal)
}

// open reads the files for the first time, unless they are not given.
func (r *reloaded[T]) open(what string, parse func([][]byte) (*T, error), paths ...string) error {
	if cmp.Or(paths...) == "" {
		return nil
	}
	r.what, r.parse, r.paths = what, parse, paths
	r.seen = r.read()
	return r.judge()
}

// poll takes a change once two readings agree on it. The first half of a file can
// be valid, and grant more than the whole.
func (r *reloaded[T]) poll(log *slog.Logger) {
	before := r.seen
	r.seen = r.read()
	again := r.seen.equal(r.judged)
	if !r.seen.equal(before) || again && !r.early {
		return
	}
	err := r.judge()
	r.early = errors.Is(err, pemfile.ErrNotYetValid)
	if r.failing.Store(err != nil); err == nil {
		log.Info("reloaded the "+r.what, "file", r.paths[0])
	} else if !again {
		log.Error("keeping the last good "+r.what, "error", err)
	}
}

func (r *reloaded[T]) judge() error {
	r.judged = r.seen
	if r.seen.err != nil {
		return fmt.Errorf("cannot read the %s: %w", r.what, r.seen.err)
	}
	value, err := r.parse(r.seen.contents)
	if err != nil {
		return fmt.Errorf("%s %s: %w", r.what, strings.Join(r.paths, " and "), err)
	}
	r.value.Store(value)
	return nil
}

func (r *reloaded[T]) read() reading {
	var contents [][]byte
	for _, path := range r.paths {
		content, err := readText(path)
		if err != nil {
			return reading{err: err}
		}
		contents = append(contents, content)
	}
	return reading{contents: contents}
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileBytes>>20)
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), err
}
