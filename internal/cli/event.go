package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/internal/ring"
)

// event is one line of watch. Its 64-bit numbers are JSON strings, as in protojson.
type event struct {
	Time    time.Time `json:"time"`
	Ring    string    `json:"ring"`
	Epoch   uint64    `json:"epoch,string"`
	Version uint64    `json:"version,string"`
	// PreviousVersion is that of the line before; 0 on the first.
	PreviousVersion uint64   `json:"previousVersion,string"`
	Digest          string   `json:"digest"`
	NodeCount       int      `json:"nodeCount"`
	Joined          []string `json:"joined"`
	Left            []string `json:"left"`
	Changed         []string `json:"changed"`
	// These three have the nodes that entered the state. A node that is new, as all are on
	// the first line, is listed unless it is up.
	Down    []string `json:"down"`
	Drained []string `json:"drained"`
	Up      []string `json:"up"`
	// Moved is as in a plan.
	Moved float64 `json:"moved"`

	PinCount    int `json:"pinCount"`
	HotKeyCount int `json:"hotKeyCount"`
	// These four are the ring's settings.
	BalanceLoad  bool    `json:"balanceLoad"`
	MaxChurn     float64 `json:"maxChurn"`
	HotKeys      bool    `json:"hotKeys"`
	LoadInterval string  `json:"loadInterval"`

	// news tells people of the pins, hot keys and load settings, where they have changed.
	news []string
}

func newEvent(name string, view *client.View) event {
	r := ring.HeldBy(view)
	settings := r.Settings()
	return event{
		Time: time.Now(), Ring: name, Epoch: view.Epoch(), Version: view.Version(), Digest: view.Digest(),
		NodeCount: len(view.Nodes()), Joined: []string{}, Left: []string{}, Changed: []string{},
		Down: []string{}, Drained: []string{}, Up: []string{},
		PinCount: len(r.Pins()), HotKeyCount: len(r.HotKeys()), BalanceLoad: settings.GetBalanceLoad(), MaxChurn: settings.GetMaxChurn(),
		HotKeys: settings.GetHotKeys(), LoadInterval: decimal(r.LoadInterval().Seconds()) + "s",
	}
}

// loadNews takes a nil before for the first line.
func loadNews(before, after *client.View) (news []string) {
	var hadSettings string
	var hadPins []*pb.Pin
	var hadHotKeys []*pb.HotKey
	if before != nil {
		was := ring.HeldBy(before)
		hadSettings, hadPins, hadHotKeys = describeLoadSettings(was.Settings()), was.Pins(), was.HotKeys()
	}
	is := ring.HeldBy(after)
	if settings := describeLoadSettings(is.Settings()); settings != hadSettings {
		news = append(news, "load: "+cmp.Or(settings, "off"))
	}
	if !proto.Equal(&pb.Pins{Pins: hadPins}, &pb.Pins{Pins: is.Pins()}) {
		news = append(news, fmt.Sprint("pins: ", len(is.Pins())))
	}
	if !proto.Equal(&pb.HotKeys{Keys: hadHotKeys}, &pb.HotKeys{Keys: is.HotKeys()}) {
		news = append(news, fmt.Sprint("hot keys: ", len(is.HotKeys())))
	}
	return news
}

func firstEvent(name string, view *client.View) event {
	e := newEvent(name, view)
	e.news = loadNews(nil, view)
	for _, node := range view.Nodes() {
		e.noteState(client.Up, node)
	}
	return e
}

func (e *event) noteState(was client.State, node *client.Node) {
	switch node.State {
	case was:
	case client.Down:
		e.Down = append(e.Down, node.ID)
	case client.Drained:
		e.Drained = append(e.Drained, node.ID)
	case client.Up:
		e.Up = append(e.Up, node.ID)
	}
}

func onlyStateDiffers(before, after client.Node) bool {
	differs := before.State != after.State
	before.State = after.State
	return differs && reflect.DeepEqual(before, after)
}

func changeEvent(name string, change client.Change) event {
	e := newEvent(name, change.After)
	e.PreviousVersion, e.news = change.Before.Version(), loadNews(change.Before, change.After)
	e.Moved = ring.NewPlan(ring.HeldBy(change.Before), ring.HeldBy(change.After)).GetMoved()
	before, after := nodesByID(change.Before), nodesByID(change.After)
	for _, node := range change.After.Nodes() {
		switch old := before[node.ID]; {
		case old == nil:
			e.Joined = append(e.Joined, node.ID)
			e.noteState(client.Up, node)
		case old != node: // an untouched node keeps its pointer
			e.noteState(old.State, node)
			if !onlyStateDiffers(*old, *node) {
				e.Changed = append(e.Changed, node.ID)
			}
		}
	}
	for _, node := range change.Before.Nodes() {
		if after[node.ID] == nil {
			e.Left = append(e.Left, node.ID)
		}
	}
	return e
}

func nodesByID(view *client.View) map[string]*client.Node {
	nodes := map[string]*client.Node{}
	for _, node := range view.Nodes() {
		nodes[node.ID] = node
	}
	return nodes
}

func (e event) String() string {
	head := fmt.Sprintf("%s  %s  version %d", e.Time.Format(time.TimeOnly), e.Ring, e.Version)
	facts := []string{plural(e.NodeCount, "node")}
	list := func(what string, ids []string) {
		if len(ids) > 0 {
			facts = append(facts, what+": "+shortList(ids))
		}
	}
	list("joined", e.Joined)
	list("left", e.Left)
	list("changed", e.Changed)
	list("down", e.Down)
	list("drained", e.Drained)
	list("up", e.Up)
	facts = append(facts, e.news...)
	if e.PreviousVersion > 0 {
		facts = append(facts, "moved: "+percent(e.Moved))
		if e.Version != e.PreviousVersion+1 {
			head += fmt.Sprintf(" (from %d)", e.PreviousVersion)
		}
	}
	return head + "  " + strings.Join(facts, "  ")
}
