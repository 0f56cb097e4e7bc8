package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/ring"
)

type lookupQuery struct {
	*query
	path     string
	position *uint64
	standIns bool
	tenant   tenantFlags
	// within is nil without --tenant.
	within *pb.ShuffleShard
}

func lookupCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lookup KEY... | --file PATH | --position N",
		Short: "Find the nodes that own keys",
		Long:  "Find the nodes that own keys, primary first. All answers come from one version of the ring.",
		Example: `  coordinator lookup user:42 user:43
  coordinator lookup --file keys.txt -o tsv
  coordinator lookup --tenant acme --size 4 user:42
  coordinator lookup -- -starts-with-a-dash`,
	}
	l := &lookupQuery{query: newQuery(p, cmd, formatTSV)}
	addPath(cmd, &l.path, "file", "f", "read the keys, one a line, from a file; - reads standard input")
	cmd.Flags().Var(optional(&l.position, "n", ringfile.ParsePosition), "position", "look up a place on the circle instead of a key")
	cmd.Flags().BoolVar(&l.standIns, "stand-ins", false, "also name a node to stand in for each replica that is down or drained")
	l.tenant.register(cmd, "answer from inside this tenant's shuffle shard")
	cmd.RunE = func(_ *cobra.Command, keys []string) error { return l.run(keys) }
	return cmd
}

func (l *lookupQuery) run(keys []string) (err error) {
	if l.within, err = l.tenant.shuffleShard(); err != nil {
		return err
	}
	if l.within != nil && l.standIns {
		return usagef("--tenant and --stand-ins cannot be used together; keep one")
	}
	switch hasKeys, hasFile, hasPosition := len(keys) > 0, l.path != "", l.position != nil; {
	case hasKeys && !hasFile && !hasPosition:
		return l.lookUpKeys(keys)
	case hasFile && !hasKeys && !hasPosition:
		return l.lookUpFile()
	case hasPosition && !hasKeys && !hasFile:
		return l.ask(strconv.FormatUint(*l.position, 10), &pb.LookupRequest{Kind: &pb.LookupRequest_Position{Position: *l.position}})
	default:
		return usagef("give exactly one of: keys, --file or --position")
	}
}

func (l *lookupQuery) lookUpKeys(keys []string) error {
	for _, key := range keys {
		if err := l.checkFits(key); err != nil {
			return usageError{err}
		}
		if err := ring.CheckKey(len(key)); err != nil {
			return err
		}
	}
	if len(keys) == 1 {
		return l.ask(keys[0], &pb.LookupRequest{Kind: &pb.LookupRequest_BinaryKey{BinaryKey: []byte(keys[0])}})
	}
	return l.answerLocally(func(_ *answerWriter, answer func(string) error) error {
		for _, key := range keys {
			if err := answer(key); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkFits refuses a key that would add a line or a column to the output.
func (l *lookupQuery) checkFits(key string) error {
	if l.format == formatTSV && (strings.Contains(key, "\n") || strings.Contains(key, "\t")) {
		return fmt.Errorf("key %.64q has a line break or a tab, which -o tsv cannot hold; use -o json", key)
	}
	return nil
}

// ask prints the coordinator's answer under a label.
func (l *lookupQuery) ask(label string, request *pb.LookupRequest) error {
	request.Ring, request.Read, request.StandIns, request.ShuffleShard = l.ring, l.readOptions(), l.standIns, l.within
	answer, err := call(l.remote, api.Lookup, request)
	if err != nil {
		return err
	}
	l.warnIfStale(answer.GetStale())
	out := newAnswerWriter(l.Stdout, l.format, extraColumns{
		passedOver: len(answer.GetPassedOver()) > 0, standIns: l.standIns, pinned: answer.GetPinned(), readers: len(answer.GetReaders()) > 0,
	})
	return cmp.Or(out.write(label, answer), out.flush(), out.unrouted())
}

func (l *lookupQuery) lookUpFile() error {
	file, err := l.open(l.path)
	if err != nil {
		return err
	}
	defer file.close()
	return l.answerLocally(func(out *answerWriter, answer func(string) error) error {
		return file.blame(eachKey(out.flushingBefore(file), l.warn, func(key string) error {
			if err := l.checkFits(key); err != nil {
				return err
			}
			return answer(key)
		}))
	})
}

// answerLocally answers any number of keys from one copy of the ring.
func (l *lookupQuery) answerLocally(keys func(out *answerWriter, answer func(key string) error) error) error {
	r, stale, err := l.fetchRing()
	if err != nil {
		return err
	}
	if r.Len() == 0 {
		return ring.Empty(r.Name())
	}
	within, err := r.Within(l.within)
	if err != nil {
		return err
	}
	l.warnIfStale(stale)
	out := newAnswerWriter(l.Stdout, l.format, extraColumns{
		passedOver: !r.AllUp(), standIns: l.standIns, pinned: l.within == nil && len(r.Pins()) > 0, readers: l.within == nil && len(r.HotKeys()) > 0,
	})
	answer := new(pb.LookupResponse)
	err = keys(out, func(key string) error {
		// A key that has no node keeps its line.
		within.Refill(answer, r.Placement().Position(key), l.standIns)
		if len(answer.GetNodes()) == 0 && r.Handoff() != nil && !l.standIns && out.noPrimary == nil {
			_, out.noPrimary = r.Primary(answer.GetPosition())
		}
		answer.Stale = stale
		return out.write(key, answer)
	})
	return cmp.Or(out.flush(), err, out.unrouted())
}
