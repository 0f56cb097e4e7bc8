package scheme

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// deck is a placement's nodes, ready for dealing to tenants. docs/tenants.md specifies the deal.
type deck struct {
	// members are by name.
	members []member
	// zones have the smallest first.
	zones []deckZone
}

type deckZone struct {
	// The card's index is the zone's place in the order of names.
	card
	cards []card
}

// card is a node or a zone in a draw.
type card struct {
	// value is the hash of the name, or in a hand the score drawn from it.
	value uint64
	index int
}

func (p *Placement) computeDeck() *deck {
	nodes := definitions[p.config.Scheme].named(p.nodes)
	var zoneNames []string
	for i, n := range nodes {
		nodes[i].name, zoneNames = cmp.Or(n.name, n.ID), append(zoneNames, n.Zone)
	}
	slices.SortFunc(nodes, func(a, b namedNode) int { return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.ID, b.ID)) })
	slices.Sort(zoneNames)
	zoneNames = slices.Compact(zoneNames)

	d := &deck{make([]member, len(nodes)), make([]deckZone, len(zoneNames))}
	for i, name := range zoneNames {
		d.zones[i].card = card{xxhash.Sum64String(name), i}
	}
	for i, n := range nodes {
		zone, _ := slices.BinarySearch(zoneNames, n.Zone)
		d.members[i] = member{seed: xxhash.Sum64String(n.name), pace: 1 / float64(n.Weight), slot: n.Slot, zone: uint16(zone)}
		d.zones[zone].cards = append(d.zones[zone].cards, card{d.members[i].seed, i})
	}
	slices.SortStableFunc(d.zones, func(a, b deckZone) int { return cmp.Compare(len(a.cards), len(b.cards)) })
	return d
}

// Subset deals a tenant size nodes, or all if there are fewer. size must be positive, and
// the ring must not be empty.
//
// Weights play no part in the deal. They divide the keys inside a subset, and counting
// them twice would load a node by the square of its weight.
func (p *Placement) Subset(tenant string, size int) Subset {
	d := p.deck()
	size = min(size, len(d.members))
	s := Subset{draw: avalanche(xxhash.Sum64String(tenant)), members: make([]member, size), width: min(size, p.Width()), even: true}
	hand := d.deal(s.draw, size)
	slices.SortFunc(hand, func(a, b card) int { return a.index - b.index })
	for i, c := range hand {
		s.members[i] = d.members[c.index]
		s.even = s.even && s.members[i].pace == s.members[0].pace
	}
	return s
}

// deal takes nodes from the zones in turn. Each zone gives its highest scores, so a node
// that joins or leaves displaces at most one other, and a larger size only adds.
func (d *deck) deal(draw uint64, size int) []card {
	hand, zones := make([]card, 0, 2*size), d.zones
	for len(zones) > 0 && len(zones[0].cards) <= (size-len(hand))/len(zones) {
		hand, zones = append(hand, zones[0].cards...), zones[1:]
	}
	if len(zones) == 0 {
		return hand
	}
	each, extra := (size-len(hand))/len(zones), (size-len(hand))%len(zones)
	// The zones that score no lower than last give one node more.
	var last card
	if extra > 0 {
		cards := make([]card, len(zones))
		for i := range zones {
			cards[i] = zones[i].card
		}
		last = appendHighest(make([]card, 0, 2*extra), cards, draw, extra)[extra-1]
	}
	for _, zone := range zones {
		count := each
		if extra > 0 && highestFirst(zone.drawn(draw), last) <= 0 {
			count++
		}
		if count > 0 {
			hand = appendHighest(hand, zone.cards, draw, count)
		}
	}
	return hand
}

func (c card) drawn(draw uint64) card { return card{avalanche(draw ^ c.value), c.index} }

func highestFirst(a, b card) int {
	if a.value != b.value {
		return cmp.Compare(b.value, a.value)
	}
	return a.index - b.index
}

// appendHighest appends the count highest scores, in order. It gathers twice as many, keeps
// the better half and raises the bar, so most cards cost one comparison.
func appendHighest(hand, cards []card, draw uint64, count int) []card {
	start, bar := len(hand), uint64(0)
	for _, c := range cards {
		if c = c.drawn(draw); c.value < bar {
			continue
		}
		if hand = append(hand, c); len(hand) == start+2*count {
			slices.SortFunc(hand[start:], highestFirst)
			hand = hand[:start+count]
			bar = hand[len(hand)-1].value
		}
	}
	slices.SortFunc(hand[start:], highestFirst)
	return hand[:start+count]
}
