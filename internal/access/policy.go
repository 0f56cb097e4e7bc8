package access

import (
	"crypto/sha256"
	"crypto/x509"
	"regexp"
	"slices"
	"strings"
)

// policy is an access file, indexed by credential.
type policy struct {
	byToken map[tokenHash]*Caller
	byName  map[string]*Caller
	// patterns are in the order of the file.
	patterns []namePattern
}

type namePattern struct {
	*regexp.Regexp
	caller *Caller
}

func parsePolicy(data []byte) (*policy, error) {
	file, err := Parse(data)
	if err != nil {
		return nil, err
	}
	p := &policy{byToken: map[tokenHash]*Caller{}, byName: map[string]*Caller{}}
	for _, principal := range file.Principals {
		if err := p.add(principal); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *policy) add(principal Principal) (err error) {
	caller := &Caller{Identity: principal.Name, roles: principal.Roles}
	if principal.Nodes != nil {
		if caller.nodes, err = compileGlobs(".*", principal.Nodes...); err != nil {
			return err
		}
	}
	for _, token := range principal.Tokens {
		hash, _ := parseHash(token) // Parse has checked it
		p.byToken[hash] = caller
	}
	for _, name := range principal.Certificates {
		if name = foldName(name); !strings.Contains(name, "*") {
			p.byName[name] = caller
			continue
		}
		// A star stays within one label of a host name, or one segment of a URI.
		star := `[^./:@]+`
		if isURI(name) {
			star = `[^/?#]+`
		}
		pattern, err := compileGlobs(star, name)
		if err != nil {
			return err
		}
		p.patterns = append(p.patterns, namePattern{pattern, caller})
	}
	return nil
}

// compileGlobs matches the whole of a text against any of some patterns, in which "*" stands for star.
func compileGlobs(star string, globs ...string) (*regexp.Regexp, error) {
	alternatives := make([]string, len(globs))
	for i, glob := range globs {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, star)
	}
	return regexp.Compile("^(?:" + strings.Join(alternatives, "|") + ")$")
}

func isURI(name string) bool { return strings.Contains(name, "://") }

func foldName(name string) string {
	if isURI(name) {
		return name
	}
	return strings.ToLower(name)
}

// tokenHolder looks up a hash, so its timing tells nothing of any token.
func (p *policy) tokenHolder(token string) *Caller { return p.byToken[sha256.Sum256([]byte(token))] }

// certificateHolder prefers an exact name to any pattern.
func (p *policy) certificateHolder(names []string) *Caller {
	for _, name := range names {
		if caller := p.byName[name]; caller != nil {
			return caller
		}
	}
	for _, pattern := range p.patterns {
		if i := slices.IndexFunc(names, pattern.MatchString); i >= 0 {
			caller := *pattern.caller
			caller.Identity += ":" + names[i]
			return &caller
		}
	}
	return nil
}

// namesOf gives a certificate's alternative names or, if it has none, its common name.
func namesOf(leaf *x509.Certificate) []string {
	var names []string
	for _, uri := range leaf.URIs {
		names = append(names, uri.String())
	}
	if names = slices.Concat(names, leaf.DNSNames, leaf.EmailAddresses); len(names) == 0 {
		names = []string{leaf.Subject.CommonName}
	}
	for i, name := range names {
		names[i] = foldName(name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !usableName(name) })
}
