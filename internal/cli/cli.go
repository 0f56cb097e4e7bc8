// Package cli is the commands of the coordinator program.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// Process is what a command gets from the operating system.
type Process struct {
	// Args start with the program's name.
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// warn keeps standard output fit for a script.
func (p Process) warn(message string) { fmt.Fprintln(p.Stderr, "warning:", printable(message)) }

func (p Process) warnAbout(file string, warnings []string) {
	for _, warning := range warnings {
		p.warn(file + ": " + warning)
	}
}

// Run runs one command and gives its exit code.
func Run(ctx context.Context, p Process) int {
	cmd, err := newRoot(p).ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	code, message := exitCode(err), oneLine(err)
	if code == exitUsage {
		message += fmt.Sprintf(" (see %q)", cmd.CommandPath()+" --help")
	}
	fmt.Fprintln(p.Stderr, "error:", message)
	return code
}

func newRoot(p Process) *cobra.Command {
	root := group("coordinator", "Ringward decides which nodes own which keys",
		serveCommand(p), ringCommand(p), nodeCommand(p), lookupCommand(p), applyCommand(p), watchCommand(p), versionCommand())
	root.AddCommand(compareCommand(p), statusCommand(p), tokenCommand(p), backupCommand(p), restoreCommand(p))
	root.AddCommand(agentCommand(p), movesCommand(p), pinCommand(p), unpinCommand(p), loadCommand(p))
	root.Example = `  coordinator serve --demo
  coordinator node add cache-7 --address 10.0.0.7:11211 --dry-run
  coordinator lookup user:42`
	root.Version = version()
	root.SetVersionTemplate(versionLine())
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(p.Args[1:])
	root.SetIn(p.Stdin)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return readVariables(cmd.Flags(), p.Getenv) }
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	tightenBuiltins(root)
	return root
}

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
