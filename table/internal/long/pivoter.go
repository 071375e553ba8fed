package long

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/mercer/mercer/internal/delimited"
	"github.com/mercer/mercer/internal/phrase"
	"github.com/mercer/mercer/internal/tableformat"
	"github.com/mercer/mercer/internal/timeparse"
	"github.com/mercer/mercer/internal/word"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table/internal/frame"
	"github.com/mercer/mercer/table/internal/settings"
)

// A Pivoter takes the rows of a long table, with its cells as written, and gives those of a wide one.
type Pivoter struct {
	frame.Pivot
	// Keep marks the columns that it needs as written.
	Keep []bool

	source    *frame.Schema
	settings  *settings.Parsed
	file      string
	delimiter byte

	names                  []int // in the source, as are the next three; they may be -1
	values, quality, group int

	tags     []string       // of the wide table
	isLabel  []bool         // for each
	tagOf    map[string]int // by the written name; -1 for one that is left out
	series   []*series
	seriesOf map[string]*series // by the written name
	codes    []code
	codeOf   map[string]uint8
	disk     disk
	waiting  int64 // bytes in the queues
	pause    int64 // without any reading, after which the logger is taken to be off

	readings, unnamed, conflicts, overtaken int64
	unknown                                 []string // tags that a model lacks
}

// A code is a distinct cell of the column of quality.
type code struct {
	cell  string
	count int64
	isBad bool
}

// mostTags is also the most columns of a file.
const mostTags = 20_000

// New returns a pivoter whose text has the delimiter. With a model, it keeps to that one's tags and clock.
func New(layout *frame.Pivot, source *frame.Schema, s *settings.Parsed, file string, delimiter byte) (*Pivoter, error) {
	if !source.HasTime() {
		return nil, note.Fail(note.BadData, "{file}: a long table needs times to line up its tags; name them with {@Time}", file)
	}
	p := &Pivoter{
		Pivot: *layout, Keep: make([]bool, len(source.Columns)), source: source, settings: s, file: file, delimiter: delimiter,
		tagOf: map[string]int{}, seriesOf: map[string]*series{}, codeOf: map[string]uint8{}, codes: []code{{}},
	}
	kept := func(name string) int {
		j := frame.Index(source, name)
		if j >= 0 {
			p.Keep[j] = true
		}
		return j
	}
	for _, name := range layout.Names {
		p.names = append(p.names, kept(name))
	}
	p.values, p.quality = kept(layout.Values), kept(layout.Quality)
	p.group = slices.IndexFunc(source.Columns, func(c frame.Column) bool { return c.IsGroup })
	if slices.Contains(p.names, p.group) || p.values == p.group || slices.Contains(p.names, p.values) || source.Columns[p.values].Type == frame.Time {
		return nil, frame.BadOption("Pivot", strings.Join(append(slices.Clip(layout.Names), layout.Values), ","), "the names, the values, the time and the group need a column each")
	}
	if p.group >= 0 {
		p.Keep[p.group] = true
	}
	if s.Like != nil {
		p.follow(s.Like)
	}
	return p, nil
}

// follow takes a model's tags and clock. One that was fitted on a wide table gets a row for each time.
func (p *Pivoter) follow(model *frame.Schema) {
	for _, name := range tagsOf(model) {
		p.addTag(name)
	}
	p.Shared = true
	if known := model.Pivot; known != nil && (known.Shared || known.Step > 0) {
		p.Step, p.Phase, p.Shared, p.Holds, p.Good = known.Step, known.Phase, known.Shared, known.Holds, known.Good
	}
}

func (p *Pivoter) addTag(name string) int {
	p.tags = append(p.tags, name)
	p.isLabel = append(p.isLabel, frame.Has(frame.Naming(p.settings.Targets), name))
	return len(p.tags) - 1
}

func cleaned(cell string) string { return word.Plain(string(delimited.Clean([]byte(cell)))) }

// gather appends the rows of a batch to their tags' queues, but for those whose tag is left out. After
// each it calls added, unless that is nil, with where the reading starts.
func (p *Pivoter) gather(b *frame.Batch, added func(s *series, t *tag, start, row int) error) error {
	cells := func(j int) []string {
		if j < 0 {
			return nil
		}
		return frame.Written(&b.Columns[j])
	}
	names, values, qualities, groups := cells(p.names[0]), cells(p.values), cells(p.quality), cells(p.group)
	var s *series
	before, k := "", -1
	for i := range b.Len {
		name := names[i]
		for _, j := range p.names[1:] {
			name = cleaned(name) + "." + cleaned(cells(j)[i])
		}
		known := name == before
		if !known {
			k, known = p.tagOf[name]
		}
		before = name
		if !known {
			if len(p.tagOf) >= mostTags {
				return note.Fail(note.BadData, "{place}: there are more tags than the limit of {limit} columns; is {column:quoted} the column of their names?",
					b.Where(i), mostTags, p.Names[0])
			}
			k = p.meet(name)
		}
		if k < 0 {
			p.unnamed++
			continue
		}
		if groups != nil {
			s = p.seriesNamed(groups[i])
		} else if s == nil {
			s = p.seriesNamed("")
		}
		var quality uint8
		if qualities != nil {
			quality = p.count(qualities[i])
		}
		p.readings++
		t := p.tagIn(s, k)
		start := len(t.queue)
		t.queue = appendReading(t.queue, frame.MomentOf(b, i), quality, values[i], p.delimiter)
		t.added(b.Time[i])
		p.waiting += int64(len(t.queue) - start)
		if added == nil {
			continue
		}
		if err := added(s, t, start, i); err != nil {
			return err
		}
	}
	return nil
}

// meet returns the column of a name that has not been written so before, or -1.
func (p *Pivoter) meet(written string) (k int) {
	name := norm.NFC.String(cleaned(written))
	if p.settings.Like != nil {
		k = frame.Index(frame.Naming(p.tags), name)
		if k < 0 && name != "" && !frame.Has(frame.Naming(p.settings.Targets), name) {
			p.unknown = append(p.unknown, name)
		}
	} else if k = slices.Index(p.tags, name); k < 0 && name != "" {
		k = p.addTag(strings.Clone(name))
	}
	p.tagOf[strings.Clone(written)] = k
	return k
}

func (p *Pivoter) seriesNamed(written string) *series {
	if s := p.seriesOf[written]; s != nil {
		return s
	}
	name := cleaned(written)
	if p.seriesOf[name] == nil {
		p.seriesOf[name] = &series{name: name, last: math.MinInt64, tags: make([]*tag, len(p.tags))}
		p.series = append(p.series, p.seriesOf[name])
	}
	p.seriesOf[strings.Clone(written)] = p.seriesOf[name]
	return p.seriesOf[name]
}

func (p *Pivoter) tagIn(s *series, k int) *tag {
	if k >= len(s.tags) {
		s.tags = append(s.tags, make([]*tag, k+1-len(s.tags))...)
	}
	if s.tags[k] == nil {
		s.tags[k] = &tag{name: p.tags[k], isLabel: p.isLabel[k], hold: p.holdOf(p.tags[k])}
	}
	return s.tags[k]
}

func (p *Pivoter) holdOf(name string) int64 { return cmp.Or(int64(p.Holds[name]), never) }

// count returns the number of a cell of quality. A column with more than a byte can number holds something else.
func (p *Pivoter) count(written string) uint8 {
	k, known := p.codeOf[written]
	if !known && len(p.codes) <= math.MaxUint8 {
		k = uint8(len(p.codes))
		p.codeOf[strings.Clone(written)] = k
		p.codes = append(p.codes, code{cell: cleaned(written), isBad: IsBad(cleaned(written), p.Good)})
	}
	p.codes[k].count++
	return k
}

// setPause takes the logger to be off once its quickest periodic tag and all others have been quiet.
func (p *Pivoter) setPause() {
	p.pause = int64(min(p.Step, never/longestPause)) * longestPause
	if len(p.Holds) > 0 {
		p.pause = int64(slices.Min(slices.Collect(maps.Values(p.Holds))))
	}
}

// Header returns what the wide text would say above its rows. The time comes first.
func (p *Pivoter) Header() tableformat.Header {
	names := []string{"time"}
	if len(p.source.Time) == 1 {
		names[0] = p.source.Time[0].Column
	}
	if p.group >= 0 {
		names = append(names, p.source.Columns[p.group].Name)
	}
	header := tableformat.Header{Names: frame.DistinctNames(append(names, p.tags...))}
	if !p.source.HasCalendar() && timeparse.Unit(p.source.Time[0].Role) == time.Second {
		header.Elapsed = names[:1]
	}
	return header
}

// spare lists the columns that have no part in the result.
func (p *Pivoter) spare() (names []string) {
	for j, column := range p.source.Columns {
		if !p.Keep[j] && column.Type != frame.Time && column.Type != frame.Empty {
			names = append(names, column.Name)
		}
	}
	return names
}

// Notes says what has become of the readings so far.
func (p *Pivoter) Notes() (notes note.List) {
	rows := "a row for each of their times"
	if !p.Shared {
		rows = "a row every " + phrase.Duration(p.Step) + " that has the latest reading of each"
	}
	notes.Add(note.Pivoted, "{file} is a long table: {readings:reading} of {values:quoted} became a column for each {names}, with {rows}",
		p.file, p.readings, p.Values, listed(p.Names), rows)
	var held []string
	for k, name := range p.tags {
		if !p.isLabel[k] && p.holdOf(name) == never {
			held = append(held, name)
		}
	}
	if held != nil {
		notes.Add(note.Pivoted, "taken as logged only on a change, so that a value lasts until the next: {tags}", listed(held))
	}
	if first := slices.IndexFunc(p.codes, func(c code) bool { return c.isBad }); first >= 0 {
		var bad int64
		for _, c := range p.codes {
			if c.isBad {
				bad += c.count
			}
		}
		notes = append(notes, BadNote(bad, p.Quality, p.codes[first].cell))
	}
	notes = append(notes, Twins(p.tags)...)
	if spare := p.spare(); spare != nil {
		notes.Add(note.ColumnLeftOut, "left out the long table's other columns: {columns}", listed(spare))
	}
	if p.unknown != nil {
		notes.Add(note.ReadingsUnused, "left out the tags that the model's log lacked: {tags}", listed(p.unknown))
	} else if p.unnamed > 0 && p.settings.Like == nil {
		notes.Add(note.ReadingsUnused, "left out {readings:reading} without a name", p.unnamed)
	}
	if p.conflicts > 0 {
		notes.Add(note.ReadingsUnused, "a second reading of the same tag and time replaced the first {count:time}", p.conflicts)
	}
	if p.overtaken > 0 {
		notes.Add(note.ReadingsUnused, "{labels:label} gave way to a later one for the same row", p.overtaken)
	}
	return notes
}
