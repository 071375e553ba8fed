package features

import (
	"slices"

	"github.com/mercer/mercer/table"
)

// A Finder is [table.Schema.Find] for many names. It finds one that is spelled exactly without a search.
type Finder struct {
	schema *table.Schema
	exact  map[string]int
}

// NewFinder takes a schema, which must not change after that.
func NewFinder(schema *table.Schema) Finder {
	f := Finder{schema, make(map[string]int, len(schema.Columns))}
	for j := range slices.Backward(schema.Columns) { // so that the first of a name wins
		f.exact[schema.Columns[j].Name] = j
	}
	return f
}

// Find returns the index of the named column.
func (f Finder) Find(name string) (int, error) {
	if j, known := f.exact[name]; known {
		return j, nil
	}
	return f.schema.Find(name)
}
