// Package python holds the tests that compare this directory's Python client with the Go client.
package python
