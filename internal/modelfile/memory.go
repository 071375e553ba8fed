package modelfile

import (
	"github.com/mercer/mercer/internal/features"
)

type memoryFile struct {
	Series []seriesFile `json:"series"`
}

type seriesFile struct {
	Name     string       `json:"name"`
	Started  bool         `json:"started"`
	Next     float64      `json:"next"`
	Base     float64      `json:"base"`
	Zone     float64      `json:"zone"`
	Start    float64      `json:"start"`
	Time     float64      `json:"time"`
	Values   []float64    `json:"values"`
	Seen     []float64    `json:"seen"`
	Repeats  []int        `json:"repeats,omitempty"`
	Signals  []float64    `json:"signals"`
	Looped   []float64    `json:"looped,omitempty"`
	Depth    int          `json:"depth"`
	History  []float64    `json:"-"`
	Doubt    *doubtFile   `json:"doubt,omitempty"`
	Totals   []float64    `json:"totals,omitempty"`
	Totalled []float64    `json:"totalled,omitempty"`
	Run      features.Run `json:"run,omitempty"`
}

type doubtFile struct {
	Last    float64   `json:"last"`
	Offsets []float64 `json:"offsets"`
	Lapsed  []float64 `json:"lapsed"`
	Signals []float64 `json:"signals,omitempty"`
	History []float64 `json:"-"`
}

func saveSeries(s *features.Series) seriesFile {
	var doubt *doubtFile
	if len(s.Doubt.Offsets) > 0 {
		doubt = new(doubtFile(s.Doubt))
	}
	return seriesFile{
		s.Name, s.Started, s.Next, s.Base, s.Zone, s.Start, s.Time, s.Values, s.Seen, s.Repeats, s.Signals, s.Looped, s.Depth, s.History,
		doubt, s.Totals, s.Totalled, s.Run,
	}
}

func (s seriesFile) load() *features.Series {
	series := &features.Series{
		Name: s.Name, Started: s.Started, Next: s.Next, Base: s.Base, Zone: s.Zone, Start: s.Start, Time: s.Time,
		Values: s.Values, Seen: s.Seen, Repeats: s.Repeats, Signals: s.Signals, Looped: s.Looped, Depth: s.Depth, History: s.History,
		Totals: s.Totals, Totalled: s.Totalled, Run: s.Run,
	}
	if s.Doubt != nil {
		series.Doubt = features.Doubt(*s.Doubt)
	}
	return series
}

func (m *memoryFile) arrays(v visitor) {
	for i := 0; m != nil && i < len(m.Series); i++ {
		v.item("series", i).vector("history", &m.Series[i].History)
		if doubt := m.Series[i].Doubt; doubt != nil {
			v.item("series", i).vector("doubt", &doubt.History)
		}
	}
}

func saveMemory(m features.Memory) memoryFile {
	return memoryFile{each(m.Series, saveSeries)}
}

func (m memoryFile) load() features.Memory {
	return features.Memory{Series: each(m.Series, seriesFile.load)}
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
