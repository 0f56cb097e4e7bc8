package watch

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAStreamIsBehindFromTheOldestVersionThatItLacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &publisher{t: t}
		p.publish(1)
		var delays []time.Duration
		s := p.open(Reader{CaughtUp: func(behind time.Duration) { delays = append(delays, behind) }})
		s.drain(t)
		time.Sleep(time.Minute)
		p.beatAll()
		s.drain(t)
		assert.Empty(t, delays, "neither the start nor a heartbeat is a delay")

		// The first of these blocks in its send, so the other two go together.
		for range 3 {
			p.publish(1)
			time.Sleep(time.Second)
		}
		s.drain(t)
		assert.Equal(t, []time.Duration{3 * time.Second, 2 * time.Second}, delays)
	})
}
