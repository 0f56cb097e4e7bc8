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
