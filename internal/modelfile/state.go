package modelfile

import (
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

const stateFormat = "mercer state"

type stateFile struct {
	Plan    uint64       `json:"plan"`
	Memory  *memoryFile  `json:"memory"`
	Origin  float64      `json:"origin,omitempty"`
	Learned *contentFile `json:"learned,omitempty"`
	Book    *bookFile    `json:"lab,omitempty"`
}

type bookFile struct {
	Model        float64 `json:"model"`
	rows, misses rows
}

func saveBook(b model.Book) bookFile { return bookFile{b.Model, b.Rows, b.Misses} }
func (b bookFile) load() model.Book {
	return model.Book{Model: b.Model, Rows: b.rows, Misses: b.misses}
}

func (s *stateFile) needs() []string {
	if s.Learned == nil {
		return nil
	}
	return s.Learned.needs()
}

func (s *stateFile) arrays(v visitor) {
	s.Memory.arrays(v.within("memory"))
	if s.Learned != nil {
		s.Learned.arrays(v.within("learned"))
	}
	if s.Book != nil {
		v.matrix("lab.rows", &s.Book.rows)
		v.matrix("lab.misses", &s.Book.misses)
	}
}

// EncodeState returns a state's file.
func EncodeState(s model.State) ([]byte, error) {
	return encode(stateFormat, &stateFile{s.Plan, optional(s.Memory, saveMemory), s.Origin, optional(s.Learned, saveContent), optional(s.Book, saveBook)})
}

// DecodeState is the inverse of EncodeState.
func DecodeState(file []byte) (model.State, error) {
	var s stateFile
	if err := decode(file, stateFormat, &s); err != nil {
		return model.State{}, err
	}
	state := model.State{Plan: s.Plan, Memory: optional(s.Memory, memoryFile.load), Origin: s.Origin, Book: optional(s.Book, bookFile.load)}
	if s.Learned == nil {
		return state, nil
	}
	learned, err := s.Learned.load(true)
	if err != nil {
		return model.State{}, note.Fail(note.BadFile, "the state cannot be used: {cause}", err)
	}
	state.Learned = &learned
	return state, nil
}
