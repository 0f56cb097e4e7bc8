package cli

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/internal/server"
)

// capacityFlags say how much a coordinator takes on, and how it hands that over.
type capacityFlags struct {
	maxStreams    int
	shutdownDelay time.Duration
}

func (f *capacityFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(parsed(&f.maxStreams, "count", positiveInt), "max-streams", "most watch streams; one connection may hold a fifth (default "+strconv.Itoa(server.DefaultMaxStreams)+")")
	cmd.Flags().Var(parsed(&f.shutdownDelay, "duration", func(text string) (time.Duration, error) {
		if delay, err := time.ParseDuration(text); err == nil && delay >= 0 {
			return delay, nil
		}
		return 0, errors.New("use a duration such as 5s, or 0")
	}), "shutdown-delay", "how long to go on serving, with /readyz failing, after a signal to stop")
}
