package modelfile

import (
	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
)

const stateFormat = "mercer state"

type stateFile struct {
	Plan   uint64      `json:"plan"`
	Memory *memoryFile `json:"memory"`
	Book   *bookFile   `json:"lab,omitempty"`
}

func (s *stateFile) needs() []string { return nil }

func (s *stateFile) arrays(v visitor) {
	s.Memory.arrays(v.within("memory"))
	if s.Book != nil {
		v.matrix("lab.rows", &s.Book.rows)
		v.matrix("lab.misses", &s.Book.misses)
	}
}

// EncodeState returns a state's file.
func EncodeState(s model.State) ([]byte, error) {
	return encode(stateFormat, &stateFile{s.Plan, optional(s.Memory, saveMemory), optional(s.Book, saveBook)})
}

// DecodeState is the inverse of EncodeState.
func DecodeState(file []byte) (model.State, error) {
	var s stateFile
	if err := decode(file, stateFormat, &s); err != nil {
		return model.State{}, err
	}
	if b := s.Book; b != nil && (b.rows.Count > 0 && b.rows.Length < placeWidth || b.misses.Count > 0 && b.misses.Length != missWidth) {
		return model.State{}, errDamaged
	}
	return model.State{Plan: s.Plan, Memory: optional(s.Memory, memoryFile.load), Book: optional(s.Book, bookFile.load)}, nil
}

type bookFile struct {
	Model  float64 `json:"model"`
	rows   rows    // each a time, a series and the values; the latest first
	misses rows    // each a time, a series, a target and a size
}

const placeWidth, missWidth = 2, 4

func saveBook(b model.Book) bookFile {
	saved := bookFile{Model: b.Model}
	var cells []float64
	for i := len(b.Rows) - 1; i >= 0; i-- {
		row := b.Rows[i]
		cells = append(cells[:0], row.Time, float64(row.Series))
		cells = append(cells, row.Values...)
		saved.rows.Append(cells)
	}
	for _, miss := range b.Misses {
		saved.misses.Append([]float64{miss.Time, float64(miss.Series), float64(miss.Target), miss.Size})
	}
	return saved
}

func (b bookFile) load() model.Book {
	book := model.Book{Model: b.Model}
	for i := b.rows.Count - 1; i >= 0; i-- {
		cells := b.rows.Row(i)
		book.Rows = append(book.Rows, model.Predicted{Place: features.PlaceOf(cells), Values: cells[placeWidth:]})
	}
	for i := range b.misses.Count {
		cells := b.misses.Row(i)
		book.Misses = append(book.Misses, model.Miss{Place: features.PlaceOf(cells), Target: int(cells[2]), Size: cells[3]})
	}
	return book
}
