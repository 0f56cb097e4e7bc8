package main

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ringward/ringward/internal/tooltest"
)

func TestHitRates(t *testing.T) {
	if testing.Short() {
		t.Skip("this test runs real processes")
	}
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	var out strings.Builder
	err := run(t.Context(), &out)
	if errors.Is(err, errNoMemcached) {
		tooltest.Need(t, "memcached", err)
	}
	t.Log(out.String())
	require.NoError(t, err)

	// A fifth of the keys must move at each event; README.md explains the rest.
	want := [][2]float64{{0, 0}, {100, 100}, {80, 20}, {100, 100}, {80, 83}, {100, 100}, {85, 45}, {100, 100}}
	rows := regexp.MustCompile(`([\d.]+)% +([\d.]+)%\n`).FindAllStringSubmatch(out.String(), -1)
	require.Len(t, rows, len(want))
	for i, row := range rows {
		for column, scheme := range schemes {
			rate, err := strconv.ParseFloat(row[column+1], 64)
			require.NoError(t, err)
			assert.InDelta(t, want[i][column], rate, 3, "row %d, %s", i+1, scheme)
		}
	}
	assert.Regexp(t, `owner +takes 100%\n.* as hot +takes +[2-5]\d%\n.*owner +takes 100%\n.*split +takes +25%\n`, out.String())
	assert.Contains(t, out.String(), "add up to 4000 of 4000 writes")
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestSaysThatMemcachedIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	require.ErrorIs(t, run(t.Context(), io.Discard), errNoMemcached)
}
