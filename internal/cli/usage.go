package cli

import "github.com/spf13/cobra"

// group is a command that only holds others.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary}
	cmd.AddCommand(commands...)
	refuseUnknownCommands(cmd)
	return cmd
}

// refuseUnknownCommands is needed because cobra answers them with help and success.
func refuseUnknownCommands(parent *cobra.Command) {
	parent.Args = noSuchCommand
	parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	parent.SuggestionsMinimumDistance = 2
	// The flags that follow a mistyped command would otherwise get the blame.
	parent.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 {
			return noSuchCommand(cmd, words)
		}
		return usageError{err}
	})
}

func noSuchCommand(parent *cobra.Command, words []string) error {
	if len(words) == 0 {
		return nil
	}
	if similar := parent.SuggestionsFor(words[0]); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %q?", words[0], similar[0])
	}
	return usagef("unknown command %q", words[0])
}

// tightenBuiltins holds cobra's own commands to the same rule.
func tightenBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			refuseUnknownCommands(cmd)
			for _, shell := range cmd.Commands() {
				shell.Args = arguments()
			}
		case "help":
			cmd.Args = func(_ *cobra.Command, words []string) error {
				topic, rest, err := root.Find(words)
				if err != nil {
					return err
				}
				return noSuchCommand(topic, rest)
			}
		}
	}
}

// arguments demands exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usagef("%s is missing", names[len(args)])
		case len(args) > len(names):
			return usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}
