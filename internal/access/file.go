package access

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/ringward/ringward/internal/ring"
)

// maxNameBytes bounds a certificate's name, which goes into rings and their history.
const maxNameBytes = 512

// File is the access file.
type File struct {
	Principals []Principal `yaml:"principals"`
}

// Principal is one entry of the access file.
type Principal struct {
	Name string `yaml:"name"`
	// Tokens are as HashToken gives them.
	Tokens []string `yaml:"tokens,omitempty,flow"`
	// Certificates are names, or patterns of names, in client certificates.
	Certificates []string `yaml:"certificates,omitempty,flow"`
	// Roles are by ring, or for AllRings.
	Roles map[string]Role `yaml:"roles,flow"`
	// Nodes, unless nil, are patterns of the only ids that it may have as a member.
	Nodes []string `yaml:"nodes,omitempty,flow"`
}

// Parse reads and checks an access file.
func Parse(data []byte) (File, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithKnownFields())
	if err != nil {
		return File{}, err
	}
	var file File
	if err := loader.Load(&file); err != nil && !errors.Is(err, io.EOF) {
		return File{}, err
	}
	// A file that is being rewritten is empty for a moment, which must revoke nothing.
	if file.Principals == nil {
		return File{}, errors.New(`it has no list of principals; to let nobody in, write "principals: []"`)
	}
	if !errors.Is(loader.Load(new(File)), io.EOF) {
		return File{}, errors.New(`it goes on after its first YAML document; keep one list of principals`)
	}
	markBareNodes(data, file)
	return file, file.Check()
}

// markBareNodes has a "nodes:" with nothing after it refused as empty. It decodes as if
// it were absent, which allows every id.
func markBareNodes(data []byte, file File) {
	var written struct {
		Principals []map[string]yaml.Node `yaml:"principals"`
	}
	_ = yaml.Load(data, &written) // it has been read once, more strictly
	for i, entry := range written.Principals[:min(len(written.Principals), len(file.Principals))] {
		if _, given := entry["nodes"]; given && file.Principals[i].Nodes == nil {
			file.Principals[i].Nodes = []string{}
		}
	}
}

// Check refuses a file with a faulty entry, or one that gives a name or a credential twice.
func (f File) Check() error {
	names, holders := map[string]bool{}, map[string]string{}
	for i, p := range f.Principals {
		if err := p.Check(); err != nil {
			return fmt.Errorf("principal %d (%.64q): %w", i+1, p.Name, err)
		}
		if names[p.Name] {
			return fmt.Errorf("principal %q is listed twice; give one entry all its credentials and roles", p.Name)
		}
		names[p.Name] = true
		for _, credential := range slices.Concat(p.Tokens, p.Certificates) {
			key := strings.ToLower(credential)
			if other, taken := holders[key]; taken && other != p.Name {
				return fmt.Errorf("principals %q and %q both have %q; a credential belongs to one", other, p.Name, credential)
			}
			holders[key] = p.Name
		}
	}
	return nil
}

// No name has a colon, which sets it off from a certificate's name in an identity.
var principalName = regexp.MustCompile(`^[A-Za-z0-9][\w.@-]{0,63}$`)

// Check refuses a faulty entry. One with no credential is allowed, and lets nobody in.
func (p Principal) Check() error {
	switch {
	case !principalName.MatchString(p.Name):
		return fmt.Errorf(`the name %.80q is not valid; use 1 to 64 letters, digits and "._@-", the first a letter or digit`, p.Name)
	case len(p.Roles) == 0:
		return errors.New(`it has no roles; add some, such as roles: {"*": reader}`)
	case p.Nodes != nil && len(p.Nodes) == 0 || slices.Contains(p.Nodes, ""):
		return errors.New(`nodes is empty or has an empty pattern; list ids such as "cache-*", or leave it out to allow any`)
	}
	for i, token := range p.Tokens {
		// The value stays out of the error: it may be the token itself.
		if _, ok := parseHash(token); !ok {
			return fmt.Errorf(`token %d is not "sha256:" and 64 hex digits; list the hash that "coordinator token" prints, never the token`, i+1)
		}
	}
	for _, name := range p.Certificates {
		if !usableName(name) || name != strings.TrimSpace(name) {
			return fmt.Errorf("the certificate name %.80q is not valid; use 1 to %d printable bytes, with no space around them", name, maxNameBytes)
		}
	}
	return p.checkRoles()
}

func (p Principal) checkRoles() error {
	for _, name := range slices.Sorted(maps.Keys(p.Roles)) {
		if err := ring.CheckName(name); err != nil && name != AllRings {
			return fmt.Errorf(`roles takes the name of a ring, or "*" for all: %w`, err)
		}
		if role := p.Roles[name]; role.rank() == 0 {
			return fmt.Errorf("the role %.64q on %q is unknown; use reader, member or admin", role, name)
		}
	}
	return nil
}

func usableName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}
