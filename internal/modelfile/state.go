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

type memoryFile struct {
	Series []seriesFile `json:"series"`
}

type seriesFile struct {
	Name    string    `json:"name"`
	Started bool      `json:"started"`
	Next    float64   `json:"next"`
	Base    float64   `json:"base"`
	Zone    float64   `json:"zone"`
	Start   float64   `json:"start"`
	Time    float64   `json:"time"`
	Values  []float64 `json:"values"`
	Seen    []float64 `json:"seen"`
	Repeats []int     `json:"repeats,omitempty"`
	Signals []float64 `json:"signals"`
	Depth   int       `json:"depth"`
	History []float64 `json:"-"`
}

func (m *memoryFile) arrays(v visitor) {
	for i := 0; m != nil && i < len(m.Series); i++ {
		v.item("series", i).vector("history", &m.Series[i].History)
	}
}

func saveMemory(m features.Memory) memoryFile {
	return memoryFile{each(m.Series, func(s *features.Series) seriesFile { return seriesFile(*s) })}
}

func (m memoryFile) load() features.Memory {
	return features.Memory{Series: each(m.Series, func(s seriesFile) *features.Series { return new(features.Series(s)) })}
}

type tailFile struct {
	Cut  bool `json:"cut"`
	rows rows // each a time, a series, the wall clock, 1 if it is excluded, and the inputs
}

const stampWidth = 4

func saveTail(t features.Tail) tailFile {
	saved := tailFile{Cut: t.Cut}
	var cells []float64
	for i := range t.Len() {
		raw := t.At(i)
		cells = append(cells[:0], raw.Time, float64(raw.Series), raw.Wall, asNumber(raw.Excluded))
		cells = append(cells, raw.Inputs...)
		saved.rows.Append(cells)
	}
	return saved
}

func (t tailFile) load() features.Tail {
	tail := features.Tail{Cut: t.Cut}
	for i := range t.rows.Count {
		cells := t.rows.Row(i)
		tail.Stamps = append(tail.Stamps, features.Stamp{Place: features.PlaceOf(cells), Wall: cells[2], Excluded: cells[3] != 0})
		tail.Inputs.Append(cells[stampWidth:])
	}
	return tail
}
