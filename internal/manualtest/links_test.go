package manualtest

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchors are those that GitHub gives a page's headings.
func anchors(page Page) (names []string) {
	for _, heading := range page.Headings {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, page := range Pages(t) {
		for _, link := range page.Links {
			address, err := url.Parse(link)
			require.NoError(t, err, page.Path)
			if address.IsAbs() {
				continue
			}
			target := page.Path
			if address.Path != "" {
				target = path.Join(path.Dir(page.Path), address.Path)
			}
			_, err = os.Stat(filepath.Join(Root(t), target))
			if assert.NoError(t, err, "%s links to %s", page.Path, link) && address.Fragment != "" {
				assert.Contains(t, anchors(Read(t, target)), address.Fragment, "%s links to %s", page.Path, link)
			}
		}
	}
}

func TestReadmeLinksToEveryPageOfTheManual(t *testing.T) {
	links := Read(t, "README.md").Links
	for _, page := range Pages(t) {
		if path.Dir(page.Path) == "docs" {
			assert.Contains(t, links, page.Path)
		}
	}
}
