package table

import "github.com/mercer/mercer/note"

// NotesOf returns what is worth saying of how a source was read, joined or completed.
func NotesOf(source Source) note.List {
	if file, ok := source.(*File); ok {
		return note.Remarks(file.Profile().Notes)
	}
	return nil
}
