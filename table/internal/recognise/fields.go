package recognise

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/table/internal/frame"
)

// cellBytes is the size that a field's cell counts for, where that of a file is wanted.
const cellBytes = 8

// openFields takes the content from the options' fields, which are then read as a columnar file is.
func (f *File) openFields() error {
	fields := f.settings.Fields
	f.Name = cmp.Or(f.Name, frame.FieldsName)
	rows, err := frame.CheckFields(fields)
	if err != nil {
		return err
	}
	vectors := make([]tableformat.Vector, len(fields))
	for j := range fields {
		vectors[j] = vectorOf(&fields[j])
		f.Stated.Names = append(f.Stated.Names, fields[j].Name)
		f.Stated.Kinds = append(f.Stated.Kinds, vectors[j].Kind)
		f.Stated.Categories = append(f.Stated.Categories, fields[j].IsCategory)
		if fields[j].IsDuration {
			f.Stated.Elapsed = append(f.Stated.Elapsed, fields[j].Name)
		}
	}
	f.Format = tableformat.Memory
	f.Columnar = tableformat.OfVectors(f.Stated, vectors)
	f.content = io.NewSectionReader(nil, 0, int64(rows*len(fields))*cellBytes)
	return nil
}

func vectorOf(field *frame.Field) tableformat.Vector {
	switch {
	case len(field.Strings) > 0:
		return tableformat.Vector{Kind: tableformat.String, Strings: field.Strings}
	case len(field.Times) == 0:
		return tableformat.Vector{Kind: tableformat.Float, Floats: field.Numbers}
	case field.Walls != nil:
		return tableformat.Vector{Kind: tableformat.String, Strings: withOffsets(field)}
	}
	v := tableformat.Vector{Kind: tableformat.Time, Ints: field.Times, Unit: time.Nanosecond}
	if slices.Contains(field.Times, frame.NoTime) {
		v.Null = make([]bool, len(field.Times))
		for i, t := range field.Times {
			v.Null[i] = t == frame.NoTime
		}
	}
	return v
}

// withOffsets spells times that have a zone.
func withOffsets(field *frame.Field) []string {
	cells := make([]string, len(field.Times))
	for i, instant := range field.Times {
		if instant != frame.NoTime {
			cells[i] = frame.Moment{Instant: instant, Wall: field.Walls[i]}.InZone().Format(time.RFC3339Nano)
		}
	}
	return cells
}
