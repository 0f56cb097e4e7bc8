package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/ringward/ringward/internal/access"
	"github.com/ringward/ringward/internal/cli/yamlerror"
)

var onlyComments = regexp.MustCompile(`\A\x{feff}?(\s|#.*)*\z`)

// withToken gives an access file with one more principal, or one more token for a
// principal that it has. It edits the YAML's tree, which holds the comments.
func withToken(content []byte, entry access.Principal) ([]byte, error) {
	var preamble []byte
	if onlyComments.Match(content) {
		if preamble = bytes.TrimSpace(content); len(preamble) > 0 {
			preamble = slices.Concat(preamble, []byte("\n"))
		}
		content = []byte("principals: []")
	}
	file, err := access.Parse(content)
	if err != nil {
		return nil, errors.New(yamlerror.Describe(err))
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	principals := listUnder(document.Content[0], "principals")
	switch at := slices.IndexFunc(file.Principals, func(p access.Principal) bool { return p.Name == entry.Name }); {
	case at < 0 && entry.Roles == nil:
		return nil, errNoRole
	case at < 0:
		if len(principals.Content) == 0 {
			principals.Style = 0
			principals.HeadComment, principals.LineComment = principals.LineComment, ""
		}
		err = appendTo(principals, entry)
	case entry.Roles != nil && !maps.Equal(entry.Roles, file.Principals[at].Roles):
		return nil, fmt.Errorf("principal %q has other roles there; choose another name, or leave --role out for a token with those", entry.Name)
	default:
		err = appendTo(listUnder(principals.Content[at], "tokens"), entry.Tokens[0])
	}
	if err != nil {
		return nil, err
	}
	edited, err := yaml.Dump(&document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, err
	}
	// Aliases and merges can make an edit of the tree mean something else.
	if file, err = access.Parse(edited); err != nil || !slices.ContainsFunc(file.Principals, func(p access.Principal) bool {
		return p.Name == entry.Name && slices.Contains(p.Tokens, entry.Tokens[0])
	}) {
		return nil, errors.New("its layout cannot be edited safely; leave --access-file out, and add the entry by hand")
	}
	return slices.Concat(preamble, edited), nil
}

// listUnder gives a mapping's list, which it makes if there is none.
func listUnder(mapping *yaml.Node, key string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			if mapping.Content[i+1].Tag == "!!null" {
				mapping.Content[i+1] = list
			}
			return mapping.Content[i+1]
		}
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, list)
	return list
}

func appendTo[T string | access.Principal](list *yaml.Node, value T) error {
	item := new(yaml.Node)
	list.Content = append(list.Content, item)
	return item.Encode(value)
}
