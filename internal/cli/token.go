package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringward/ringward/internal/access"
)

func tokenCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token NAME",
		Short: "Make a token, and its entry for the access file",
		Long: `Make a token, and its entry for the access file. It calls no coordinator.

The token is shown once: the file holds only its hash. A NAME that --access-file
has already gets one more token, with the roles that it has there.`,
		Example: `  coordinator token ops --role admin --access-file access.yaml > ops.token
  coordinator token cache-nodes --role member --ring cache`,
		Args: arguments("NAME"),
	}
	var role, ring, path string
	addOptionalChoice(cmd, &role, "role", "", "what the token may do", string(access.Reader), string(access.Member), string(access.Admin))
	cmd.Flags().Var(parsed(&ring, "name", someText), "ring", `the one ring that the role is for, or "*" for every ring (default "*")`)
	allowVariables(cmd.Flags(), "ring")
	addPath(cmd, &path, "access-file", "", "add the entry to this file, and print only the token")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		token := access.NewToken()
		entry := access.Principal{Name: args[0], Tokens: []string{access.HashToken(token)}}
		switch {
		case path == standardStream:
			return usagef("--access-file needs a file; leave it out to have the entry printed")
		case role != "":
			entry.Roles = map[string]access.Role{cmp.Or(ring, access.AllRings): access.Role(role)}
			if err := entry.Check(); err != nil {
				return usageError{err}
			}
		case path == "" || cmd.Flags().Changed("ring"):
			return errNoRole
		}
		if path == "" {
			text, err := withToken(nil, entry)
			if err == nil {
				_, err = fmt.Fprintf(p.Stdout, "Token, shown only now:\n\n%s\n\nIts entry for the access file:\n\n%s", token, text)
			}
			return err
		}
		if err := p.editSecretFile(cmd.Context(), path, func(old []byte) ([]byte, error) { return withToken(old, entry) }); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		_, err := fmt.Fprintln(p.Stdout, token)
		return err
	}
	return cmd
}

var errNoRole = usageError{errors.New("a new principal needs a role; give --role reader, member or admin")}
