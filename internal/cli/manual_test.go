package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ringward/ringward/internal/manualtest"
)

func commandTree() *cobra.Command { return newRoot(Process{Args: []string{"coordinator"}}) }

func TestManualNamesEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	named := strings.Fields(strings.Join(manualtest.Read(t, "docs/cli.md").Spans, " "))
	var existing []string
	var check func(*cobra.Command)
	check = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			assert.Contains(t, named, cmd.Name())
			cmd.Flags().VisitAll(func(flag *pflag.Flag) { existing = append(existing, "--"+flag.Name) })
			if cmd.Name() != "completion" {
				check(cmd)
			}
		}
	}
	check(commandTree())
	assert.Subset(t, named, existing)
	for _, word := range named {
		if strings.HasPrefix(word, "--") {
			assert.Contains(t, existing, word)
		}
	}
}

// mention matches a command inside a sentence, where the program's name is often left out.
var mention = regexp.MustCompile(`^(?:coordinator (.+)|((?:ring|node|moves|serve|agent|lookup|apply|watch|status|pin|unpin|token|backup|restore|compare) [^{=].*))$`)

func TestManualsCommandLinesParse(t *testing.T) {
	t.Parallel()
	checked := 0
	for _, page := range manualtest.Pages(t) {
		for _, span := range page.Spans {
			if groups := mention.FindStringSubmatch(strings.ReplaceAll(span, "\n", " ")); groups != nil {
				assert.NoError(t, checkNames(strings.Fields(groups[1]+groups[2])), "%s: %s", page.Path, span)
			}
		}
		for _, script := range scripts(page) {
			count, err := checkScript(script)
			require.NoError(t, err, page.Path)
			checked += count
		}
	}
	assert.Greater(t, checked, 50, "the manual has more command lines than were found")
}

func TestFaultyCommandLinesAreNoticed(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"coordinator node join a":                          `unknown command "join"`,
		"coordinator node add":                             "ID is missing",
		"true | coordinator node add a --weight heavy &":   "use a number",
		`run=(coordinator node add "$id" --size "$size")`:  "no flag --size",
		"coordinator watch --exec 'coordinator ring drop'": `unknown command "drop"`,
	} {
		_, err := checkScript(script)
		require.ErrorContains(t, err, want, script)
	}
	require.ErrorContains(t, checkNames([]string{"ring", "drop", "NAME"}), `unknown command "drop"`)
}

func scripts(page manualtest.Page) (all []string) {
	for _, block := range page.Blocks {
		switch block.Language {
		case "sh", "bash":
			all = append(all, block.Text)
		case "console":
			for _, command := range block.Commands() {
				all = append(all, command.Line)
			}
		case "":
			if strings.HasPrefix(block.Text, "coordinator ") {
				all = append(all, block.Text)
			}
		}
	}
	return all
}

// checkScript checks each use of the program in a shell script, and counts them.
func checkScript(script string) (count int, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return 0, fmt.Errorf("%w in %s", err, script)
	}
	for node := range syntax.Preorder(file) {
		var words []*syntax.Word
		switch node := node.(type) {
		case *syntax.CallExpr:
			words = node.Args
		case *syntax.ArrayExpr:
			for _, element := range node.Elems {
				words = append(words, element.Value)
			}
		}
		if len(words) == 0 || words[0].Lit() != "coordinator" {
			continue
		}
		count++
		check := checkLine
		if slices.ContainsFunc(words, hasVariable) {
			check = checkNames
		}
		args, err := expand.Fields(nil, words[1:]...)
		if err == nil {
			err = check(args)
		}
		if err != nil {
			return count, fmt.Errorf("coordinator %s: %w", strings.Join(args, " "), err)
		}
	}
	return count, nil
}

func hasVariable(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		if _, ok := node.(*syntax.ParamExp); ok {
			return true
		}
	}
	return false
}

// checkLine parses a whole line as the program would, and runs nothing.
func checkLine(args []string) error {
	cmd, rest, err := commandTree().Find(args)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if hook := cmd.Flags().Lookup("exec"); hook != nil {
		if _, err := checkScript(hook.Value.String()); err != nil {
			return err
		}
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

// checkNames is for a line whose arguments and values may be missing, or be placeholders.
func checkNames(args []string) error {
	cmd, rest, err := commandTree().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return noSuchCommand(cmd, rest)
	}
	for _, arg := range rest {
		arg, _, _ = strings.Cut(arg, "=")
		if name, ok := strings.CutPrefix(arg, "--"); ok && cmd.Flags().Lookup(name) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), arg)
		}
	}
	return nil
}
