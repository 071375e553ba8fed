package table

import "github.com/mercer/mercer/table/internal/records"

// A RecordReader reads a few rows of text cells by a model's schema, in microseconds, as a service needs.
// It guesses nothing: a cell that is not what its column holds is an error. It is not safe for concurrent use.
//
//	Read(names []string, rows [][]string, comma bool) (Source, *Batch, error)
//
// Read matches the names as [Schema.Find] does, and passes over those that the schema lacks. If comma is set, that
// marks decimals where a cell leaves it open. The batch has every row in time order, and all columns of the schema.
type RecordReader = records.Reader

// NewRecordReader returns a reader that refuses rows which lack a column of the time, or one of the needed ones.
func NewRecordReader(like *Schema, needed []string) *RecordReader { return records.New(like, needed) }
