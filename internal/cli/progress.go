package cli

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progressDelay spares a quick command the flicker of a bar.
const progressDelay = time.Second

// progress draws a bar once a command has proved slow, and only on a terminal.
// A bar that cannot be drawn is no reason to fail, so its errors are dropped.
type progress struct {
	// terminal is nil if the output is anything else.
	terminal io.Writer
	start    time.Time
	bar      *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	p := &progress{start: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = out
	}
	return p
}

// show names the step under way. total must be the same until clear.
func (p *progress) show(step string, done, total int) {
	if p.terminal == nil || time.Since(p.start) < progressDelay {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done)
	p.bar.Describe(step)
}

// clear frees the line for other output.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
