// Package manualtest reads the repository's Markdown, so that tests can hold it to the program.
package manualtest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is the parts of one Markdown file, each in the order written.
type Page struct {
	// Path is from the repository's root, with slashes.
	Path     string
	Headings []string
	// Links are the destinations of links and images.
	Links []string
	// Spans are the code inside sentences and tables.
	Spans  []string
	Blocks []Block
}

// Block is fenced code.
type Block struct{ Language, Text string }

// Command is one command of a console block, and the output shown under it.
type Command struct{ Line, Output string }

// Commands splits a console block at its prompts.
func (b Block) Commands() (commands []Command) {
	for _, typed := range strings.Split("\n"+b.Text, "\n$ ")[1:] {
		line, output, _ := strings.Cut(typed, "\n")
		commands = append(commands, Command{line, strings.TrimSuffix(output, "\n")})
	}
	return commands
}

// Root is the repository's directory.
func Root(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	require.FailNow(t, "no go.mod above the working directory")
	return ""
}

// Pages reads the README, the manual and the examples' pages.
func Pages(t *testing.T) (pages []Page) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		paths, err := fs.Glob(os.DirFS(Root(t)), pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			pages = append(pages, Read(t, path))
		}
	}
	return pages
}

// Read reads one page.
func Read(t *testing.T, path string) Page {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(Root(t), path))
	require.NoError(t, err)
	page := Page{Path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			page.add(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return page
}

func (p *Page) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.Heading:
		p.Headings = append(p.Headings, string(plain(node, source)))
	case *ast.Link:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.CodeSpan:
		p.Spans = append(p.Spans, string(plain(node, source)))
	case *ast.FencedCodeBlock:
		p.Blocks = append(p.Blocks, Block{string(node.Language(source)), string(node.Lines().Value(source))})
	}
}

// plain is a node's text without its markup.
func plain(node ast.Node, source []byte) []byte {
	if leaf, ok := node.(*ast.Text); ok {
		return leaf.Value(source)
	}
	var parts [][]byte
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		parts = append(parts, plain(child, source))
	}
	return bytes.Join(parts, nil)
}
