package pemfile

import (
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
)

// Reloading gives a function that runs load afresh, and falls back on its last good
// result: files are missing, empty or unmatched for a moment while they are replaced.
// Only the first load must succeed.
func Reloading[T any](log *slog.Logger, load func() (T, error), paths ...string) (func() T, error) {
	first, err := load()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(paths, isPipe) {
		return func() T { return first }, nil
	}
	var last atomic.Pointer[T]
	var failing atomic.Bool
	last.Store(&first)
	return func() T {
		value, err := load()
		wasFailing := failing.Swap(err != nil)
		if err == nil {
			last.Store(&value)
			return value
		}
		if !wasFailing {
			log.Warn("keeping the last good credentials", "error", err)
		}
		return *last.Load()
	}, nil
}

// isPipe tells of anything but a regular file. It can be read only once.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}
