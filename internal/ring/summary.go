package ring

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
)

// summarize says briefly how after differs from before, which is nil for a new ring.
func summarize(before *content, after content) string {
	var clauses []string
	switch {
	case before == nil:
		before, clauses = &content{}, []string{"create as " + after.config.Scheme}
	case !before.sameSettings(after):
		clauses = changedFields(before.settings(true).ProtoReflect(), after.settings(true).ProtoReflect())
	}

	// Most changes leave both ends of the list alone.
	was, is := before.entries, after.entries
	for len(was) > 0 && len(is) > 0 && was[0].hash == is[0].hash {
		was, is = was[1:], is[1:]
	}
	for len(was) > 0 && len(is) > 0 && was[len(was)-1].hash == is[len(is)-1].hash {
		was, is = was[:len(was)-1], is[:len(is)-1]
	}
	left := content{entries: was}.indexByID()
	var added, removed, updated []string
	var fields []string
	reordered := false
	for _, e := range is {
		i, stays := left[e.placed.ID]
		delete(left, e.placed.ID)
		switch {
		case !stays:
			added = append(added, e.placed.ID)
		case !proto.Equal(was[i].wire.GetNode(), e.wire.GetNode()):
			if updated = append(updated, e.placed.ID); len(updated) == 1 {
				fields = changedFields(was[i].wire.GetNode().ProtoReflect(), e.wire.GetNode().ProtoReflect())
			}
		case was[i].hash != e.hash:
			reordered = true
		}
	}
	for _, e := range was {
		if _, gone := left[e.placed.ID]; gone {
			removed = append(removed, e.placed.ID)
		}
	}

	clauses = appendClause(appendClause(appendClause(clauses, "add", added), "remove", removed), "update", updated)
	if len(updated) == 1 {
		clauses[len(clauses)-1] += " (" + strings.Join(fields, ", ") + ")"
	}
	if reordered {
		clauses = append(clauses, "reorder nodes")
	}
	if !before.samePins(after) {
		clauses = append(clauses, fmt.Sprintf("set pins (now: %d)", len(after.pins.GetPins())))
	}
	return joinClauses(clauses)
}

func joinClauses(clauses []string) string { return strings.Join(clauses, "; ") }

func appendClause(clauses []string, verb string, ids []string) []string {
	const named = 3
	switch {
	case len(ids) == 0:
		return clauses
	case len(ids) > named:
		return append(clauses, fmt.Sprintf("%s %d nodes", verb, len(ids)))
	}
	quoted := make([]string, len(ids))
	for i, id := range ids {
		quoted[i] = fmt.Sprintf("%.64q", id)
	}
	return append(clauses, verb+" "+strings.Join(quoted, ", "))
}

// changedFields lists the fields that differ between two messages of one type.
func changedFields(before, after protoreflect.Message) []string {
	var changes []string
	fields := after.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		was, is := before.Get(field), after.Get(field)
		switch {
		case was.Equal(is):
		case field.IsList() || field.Name() == "membership":
			changes = append(changes, string(field.Name()))
		default:
			changes = append(changes, fmt.Sprintf("%s %s → %s", field.Name(), fieldText(before, field), fieldText(after, field)))
		}
	}
	return changes
}

func fieldText(m protoreflect.Message, field protoreflect.FieldDescriptor) string {
	if !m.Has(field) {
		return "none"
	}
	value := m.Get(field)
	if field.Enum() != nil {
		// NODE_STATE_UP reads as "up".
		name, prefix := string(field.Enum().Values().ByNumber(value.Enum()).Name()), string(field.Enum().Values().Get(0).Name())
		return strings.ToLower(strings.TrimPrefix(name, strings.TrimSuffix(prefix, "UNSPECIFIED")))
	}
	if field.Message() != nil {
		if duration, ok := value.Message().Interface().(*durationpb.Duration); ok && duration.AsDuration() >= 0 {
			return duration.AsDuration().String()
		}
		return "never"
	}
	return fmt.Sprintf("%.32s", value.String())
}
