package ring

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring/allocate"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// DefaultName is the ring that an empty name means.
const DefaultName = "default"

// Limits that do not depend on the scheme.
const (
	MaxNodes    = 20_000
	MaxKeyBytes = 64 << 10
	MaxWeight   = 1_000_000
	// MaxAuthorBytes bounds the name that a change leaves in the history.
	MaxAuthorBytes = 253

	maxLabelBytes   = 253
	maxAddressBytes = 512
	maxTokens       = 1 << 16
	minWeight       = 0.001
	// One change may replace every node, and reuses none of their slots.
	maxSlots = 2 * MaxNodes
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckName refuses text that cannot name a ring.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return invalid("ring name %.80q must be 1 to 63 letters, digits, dots, dashes or underscores, starting with a letter or digit", name)
	}
	return nil
}

// CheckKey refuses a key of too many bytes.
func CheckKey(size int) error {
	if size > MaxKeyBytes {
		return invalid("a key of %d bytes is over the limit of 64 KiB", size)
	}
	return nil
}

// CheckAuthor refuses text that the history could not show as it is.
func CheckAuthor(author string) error {
	if len(author) > MaxAuthorBytes || !printable(author) {
		return invalid("author %.64q must be at most %d bytes of printable text", author, MaxAuthorBytes)
	}
	return nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// millionths is exact on every architecture: one rounded product, nothing to fuse.
func millionths(decimal float64) uint64 { return uint64(math.Round(decimal * allocate.Unit)) }

// CheckNode refuses a node that no ring could take.
func CheckNode(n *pb.Node) error {
	id := n.GetId()
	switch {
	case id == "":
		return invalid("a node's id is empty; give it one")
	case strings.Contains(id, ","):
		return invalid("node id %.64q has a comma, which separates ids in lists; choose another", id)
	case len(n.ProtoReflect().GetUnknown()) > 0:
		return Errorf(pb.Reason_REASON_UNSUPPORTED, "node %.64q has a field that this coordinator does not know; upgrade it", id)
	case len(n.GetTokens()) > maxTokens:
		return invalid("node %.64q has %d tokens, over the limit of %d", id, len(n.GetTokens()), maxTokens)
	}
	err := cmp.Or(
		checkText(id, "id", id, maxLabelBytes),
		checkText(id, "address", n.GetAddress(), maxAddressBytes),
		checkText(id, "zone", n.GetZone(), maxLabelBytes),
		checkText(id, "rack", n.GetRack(), maxLabelBytes),
		checkText(id, "hash name", n.GetHashName(), maxAddressBytes),
	)
	if err != nil || n.Weight == nil {
		return err
	}
	return checkWeight(n)
}

func checkWeight(n *pb.Node) error {
	if w := n.GetWeight(); math.IsNaN(w) || w < minWeight || w > MaxWeight {
		return invalid("node %.64q has weight %v; use 0.001 to 1,000,000", n.GetId(), w)
	}
	return nil
}

// checkText keeps out what would be invisible, or would break a line of output.
func checkText(id, field, text string, limit int) error {
	switch {
	case len(text) > limit:
		return invalid("the %s of node %.64q is %d bytes, over the limit of %d", field, id, len(text), limit)
	case !printable(text):
		return invalid("node %s %q has a character that cannot be printed; remove it", field, text)
	case strings.TrimSpace(text) != text:
		return invalid("node %s %q starts or ends with a space; remove it", field, text)
	}
	return nil
}

// normalNode is the one stored form of a node, so that equal nodes compare equal.
// Its liveness is that of have, the node that it replaces, or with nil that of a new node.
func (c content) normalNode(n, have *pb.Node) (*pb.Node, error) {
	if err := CheckNode(n); err != nil {
		return nil, err
	}
	n = proto.CloneOf(n)
	if n.Weight == nil {
		n.Weight = new(1.0)
	}
	if n.GetHashName() == c.config.HashedName(n.GetId(), "") {
		n.HashName = ""
	}
	slices.Sort(n.Tokens)
	n.Share = nil
	copyLiveness(n, have)
	return n, nil
}

// check refuses nodes that do not fit together under c's settings.
func (c content) check() error {
	if err := c.checkBesideScheme(); err != nil {
		return err
	}
	err := scheme.Check(c.config, c.placedNodes())
	switch {
	case err == nil:
		return nil
	case errors.Is(err, scheme.ErrTooMany):
		return Errorf(pb.Reason_REASON_LIMIT_REACHED, "%v", err)
	default:
		return invalid("%v", err)
	}
}

func (c content) checkBesideScheme() error {
	return cmp.Or(checkNodeCount(len(c.entries)), c.checkHandoff(), c.checkLoadPolicy(), c.checkPins(), c.checkHotKeys())
}

// checkAfter is check, and also refuses a step from before that the scheme cannot make.
func (c content) checkAfter(before content) error {
	// Most changes, such as those of liveness, show the scheme nothing new.
	if c.config == before.config && slices.EqualFunc(c.entries, before.entries, func(a, b *entry) bool {
		return c.isPlaced(a) == before.isPlaced(b) && a.placed.Equal(&b.placed)
	}) {
		return c.checkBesideScheme()
	}
	if err := c.check(); err != nil || before.config.Scheme != c.config.Scheme || !c.config.DependsOnOrder() {
		return err
	}
	if err := scheme.CheckStep(c.config, before.placedNodes(), c.placedNodes()); err != nil {
		return invalid("%w", err)
	}
	return nil
}

func checkNodeCount(count int) error {
	if count > MaxNodes {
		return Errorf(pb.Reason_REASON_LIMIT_REACHED, "%d nodes are over the limit of %d a ring", count, MaxNodes)
	}
	return nil
}
