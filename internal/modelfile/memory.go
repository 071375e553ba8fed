package modelfile

import (
	"github.com/mercer/mercer/internal/features"
)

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
