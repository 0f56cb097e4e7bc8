package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// parsedValue is a flag's value with a parser of its own.
type parsedValue struct {
	text, kind string
	set        func(string) error
}

func (v *parsedValue) String() string { return v.text }
func (v *parsedValue) Type() string   { return v.kind }

func (v *parsedValue) Set(text string) error {
	v.text = text
	return v.set(text)
}

// parsed is a flag whose default is what the target holds. kind names its value in help.
func parsed[T any](target *T, kind string, parse func(string) (T, error)) pflag.Value {
	return &parsedValue{text: fmt.Sprint(*target), kind: kind, set: func(text string) (err error) {
		*target, err = parse(text)
		return err
	}}
}

// optional is a flag that leaves the target nil unless it is given, which is how
// a request tells "unchanged" from zero.
func optional[T any](target **T, kind string, parse func(string) (T, error)) pflag.Value {
	return &parsedValue{kind: kind, set: func(text string) error {
		value, err := parse(text)
		*target = &value
		return err
	}}
}

// addChoice adds a flag that takes one of some words; the first is the default.
func addChoice(cmd *cobra.Command, target *string, name, shorthand, usage string, choices ...string) {
	*target = choices[0]
	addOptionalChoice(cmd, target, name, shorthand, usage, choices...)
}

// addOptionalChoice is addChoice with no default.
func addOptionalChoice(cmd *cobra.Command, target *string, name, shorthand, usage string, choices ...string) {
	cmd.Flags().VarP(parsed(target, strings.Join(choices, "|"), func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("use one of %s", strings.Join(choices, ", "))
		}
		return text, nil
	}), name, shorthand, usage)
	completeFlag(cmd, name, oneOf(choices))
}

// addPath adds a flag that names a file or a directory.
func addPath(cmd *cobra.Command, target *string, name, shorthand, usage string) {
	cmd.Flags().VarP(parsed(target, "path", someText), name, shorthand, usage)
	completeFlag(cmd, name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
}
