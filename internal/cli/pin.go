package cli

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/cli/ringfile"
	"github.com/ringward/ringward/internal/ring"
)

// pinTarget is the flags that say what a pin is for.
type pinTarget struct {
	key      *string
	shard    *uint32
	position *uint64
}

func newPinTarget(cmd *cobra.Command) *pinTarget {
	t := &pinTarget{}
	cmd.Flags().Var(optional(&t.key, "key", someKey), "key", "one key, with any that share its hash tag; not on a ring with handoff")
	cmd.Flags().Var(optional(&t.shard, "n", ringfile.ParseShard), "shard", "a shard of a balanced ring")
	cmd.Flags().Var(optional(&t.position, "n", ringfile.ParsePosition), "position", "a key by its place on the circle, which keeps the key's text out of the ring")
	return t
}

func someKey(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// resolve also gives the target's name for people.
func (t *pinTarget) resolve() (target *pb.PinTarget, name string, err error) {
	switch hasKey, hasShard, hasPosition := t.key != nil, t.shard != nil, t.position != nil; {
	case hasKey && !hasShard && !hasPosition:
		target = &pb.PinTarget{Kind: &pb.PinTarget_Key{Key: *t.key}}
		if !utf8.ValidString(*t.key) {
			target.Kind = &pb.PinTarget_BinaryKey{BinaryKey: []byte(*t.key)}
		}
		return target, fmt.Sprintf("key %q", clipKey(*t.key)), ring.CheckKey(len(*t.key))
	case hasShard && !hasKey && !hasPosition:
		return &pb.PinTarget{Kind: &pb.PinTarget_Shard{Shard: *t.shard}}, fmt.Sprint("shard ", *t.shard), nil
	case hasPosition && !hasKey && !hasShard:
		return &pb.PinTarget{Kind: &pb.PinTarget_Position{Position: *t.position}}, fmt.Sprint("position ", *t.position), nil
	}
	return nil, "", usagef("give exactly one of: --key, --shard or --position")
}

func pinCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pin (--key K | --shard N | --position N) --nodes ID,... | --list",
		Short: "Put a key or a shard on chosen nodes, or list the pins",
		Long: `Put a key or a shard on chosen nodes, primary first, in place of any pin that it had.

The ring fills the replicas that the pin leaves open. While none of the pin's nodes
is up, its keys follow the ring.`,
		Example: `  coordinator pin --key tenant:acme --nodes big-1,big-2
  coordinator pin --shard 17 --nodes db-3 --dry-run
  coordinator pin --list`,
		Args: arguments(),
	}
	c, target := newChange(p, cmd), newPinTarget(cmd)
	var ids []string
	cmd.Flags().Var(&parsedValue{kind: "id,...", set: func(text string) error {
		ids = append(ids, splitIDs(text)...)
		_, err := someValidText(text)
		return err
	}}, "nodes", "the nodes, primary first")
	completeFlag(cmd, "nodes", c.completeNodeList)
	list := cmd.Flags().Bool("list", false, "list the ring's pins, and whether each is in effect")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *list {
			return listPins(c.remote)
		}
		pinned, name, err := target.resolve()
		if err != nil {
			return err
		}
		if len(ids) == 0 {
			return usagef("--nodes is missing")
		}
		return submit(c, action{"pin", "Pinned", fmt.Sprintf("%s to %s in ", name, shortList(ids))}, api.AddPin,
			&pb.AddPinRequest{Ring: c.ring, Target: pinned, NodeIds: ids, Options: c.options})
	}
	return cmd
}

func listPins(r *remote) error {
	for _, name := range []string{"key", "shard", "position", "nodes", "dry-run", "if-version", "if-digest", "force", "ranges"} {
		if r.cmd.Flags().Changed(name) {
			return usagef("--list and --%s cannot be used together; keep one", name)
		}
	}
	if !r.cmd.Flags().Changed("timeout") {
		r.timeout = min(r.timeout, readTimeout)
	}
	r.advice.storeLost = `"ring show --stale" shows the pins of the last version that it has`
	return (&query{remote: r}).showRing(func(shown *pb.Ring) string {
		if len(shown.GetPins()) == 0 {
			return fmt.Sprintf("Ring %q has no pins.\n", shown.GetName())
		}
		return pinTable(shown.GetPins(), shown.GetNodes())
	})
}

func unpinCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use: "unpin (--key K | --shard N | --position N)", Short: "Give a pinned key or shard back to the ring",
		Example: "  coordinator unpin --key tenant:acme",
		Args:    arguments(),
	}
	c, target := newChange(p, cmd), newPinTarget(cmd)
	completeFlag(cmd, "shard", c.completePins(pinnedShard))
	completeFlag(cmd, "position", c.completePins(pinnedPosition))
	completeFlag(cmd, "key", c.completePins((*pb.Pin).GetKey))
	cmd.RunE = func(*cobra.Command, []string) error {
		pinned, name, err := target.resolve()
		if err != nil {
			return err
		}
		return submit(c, action{"unpin", "Unpinned", name + " in "}, api.RemovePin, &pb.RemovePinRequest{Ring: c.ring, Target: pinned, Options: c.options})
	}
	return cmd
}

// completeNodeList completes the last id of a comma-separated list.
func (r *remote) completeNodeList(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	head := typed[:strings.LastIndexByte(typed, ',')+1]
	ids, directive := r.completeNodes(cmd, splitIDs(head), typed[len(head):])
	for i, id := range ids {
		ids[i] = head + id
	}
	return ids, directive
}

// completePins leaves out a key that a shell could take for more than text.
func (r *remote) completePins(word func(*pb.Pin) string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var words []string
		for _, pin := range r.ringToComplete().GetPins() {
			if w := word(pin); plainWord.MatchString(w) && strings.HasPrefix(w, typed) {
				words = append(words, w)
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}
