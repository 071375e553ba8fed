package modelfile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mercer/mercer/internal/labels"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

const (
	modelFormat = "mercer model"
	partFormat  = "mercer summary"
)

// EncodeModel returns a model's file.
func EncodeModel(c model.Content) ([]byte, error) { return encode(modelFormat, new(saveContent(c))) }

// DecodeModel is the inverse of EncodeModel. It refuses a model that could not predict.
func DecodeModel(file []byte) (model.Content, error) {
	var saved contentFile
	if err := decode(file, modelFormat, &saved); err != nil {
		return model.Content{}, err
	}
	c, err := saved.load(true)
	if err != nil {
		return c, note.Fail(note.BadFile, "the model cannot be used: {cause}", err)
	}
	return c, nil
}

type contentFile struct {
	Schema    schemaFile     `json:"schema"`
	Plan      *planFile      `json:"plan"`
	Memory    *memoryFile    `json:"state"`
	Tail      *tailFile      `json:"tail"`
	Ensembles []ensembleFile `json:"ensembles"`
	Level     float64        `json:"level"`
	Solver    string         `json:"solver"`
	Seed      uint64         `json:"seed"`
	Summary   summaryFile    `json:"summary"`
	Hashes    []uint64       `json:"closing,omitempty"`
	Former    []uint64       `json:"former_plans,omitempty"`

	Turnaround turnaroundFile `json:"turnaround,omitzero"`
	Track      *trackFile     `json:"track,omitempty"`
}

func (c *contentFile) arrays(v visitor) {
	c.Memory.arrays(v.within("state"))
	if c.Tail != nil {
		v.matrix("tail.rows", &c.Tail.rows)
	}
	for i := range c.Ensembles {
		c.Ensembles[i].arrays(v.item("ensembles", i))
	}
	c.Track.arrays(v.within("track"))
}

func saveContent(c model.Content) contentFile {
	return contentFile{
		saveSchema(c.Schema), optional(c.Plan, savePlan), optional(c.Memory, saveMemory), optional(c.Tail, saveTail),
		each(c.Ensembles, saveEnsemble), c.Level, c.Solver, c.Seed, saveSummary(c.Summary), c.Hashes, c.Former,
		turnaroundFile(c.Turnaround), optional(c.Track, saveTrack),
	}
}

var errWidth = errors.New("an array has the wrong width")

func (c *contentFile) load(solved bool) (model.Content, error) {
	if c.Tail != nil && c.Tail.rows.Count > 0 && c.Tail.rows.Length < stampWidth {
		return model.Content{}, errWidth
	}
	for _, e := range c.Ensembles {
		for _, t := range e.Targets {
			if t.heldOut.Count > 0 && t.heldOut.Length != heldOutWidth {
				return model.Content{}, errWidth
			}
		}
	}
	loaded := model.Content{
		Schema: c.Schema.load(), Plan: optional(c.Plan, planFile.load), Memory: optional(c.Memory, memoryFile.load),
		Tail: optional(c.Tail, tailFile.load), Hashes: c.Hashes, Former: c.Former, Ensembles: each(c.Ensembles, ensembleFile.load),
		Level: c.Level, Solver: c.Solver, Seed: c.Seed, Summary: c.Summary.load(),
		Turnaround: model.Turnaround(c.Turnaround), Track: optional(c.Track, trackFile.load),
	}
	return loaded, loaded.Check(solved)
}

// Digest returns a hash of some content, as a part's file has it.
func Digest(c model.Content) (string, error) {
	file, err := encode(partFormat, new(saveContent(c)))
	return fmt.Sprintf("%x", sha256.Sum256(file)), err
}

// TemplateDigest returns a hash of all that decides what a row adds to a part's sums. Parts add only if theirs agree.
func TemplateDigest(c model.Content) string { return new(saveContent(c)).templateDigest() }

// templateDigest names each value, so that a new field of the file leaves it as it is.
func (c *contentFile) templateDigest() string {
	hash := sha256.New()
	write := func(values ...any) { _ = json.NewEncoder(hash).Encode(values) } // what JSON cannot hold is refused with the file
	if c.Plan != nil {
		plan := c.Plan.load()
		write(plan.Identity(), plan.Names())
	}
	for _, e := range c.Ensembles {
		write(e.Method, e.Lambda, e.WeightUnit)
		for _, t := range e.Targets {
			write(t.Name, t.Centre, t.Scale)
		}
		for _, m := range e.Members {
			write(m.Kernel, m.Warp, m.Noise, m.Gaps, m.Later)
			hashRows(hash, m.centres)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Identity returns a hash that tells a model from other fits and from its own updates. Unlike one of its
// file, it is the same in every release, so a service's store still knows its model after an upgrade.
func Identity(c model.Content) string {
	saved, hash := saveContent(c), sha256.New()
	write := func(values ...any) { _ = json.NewEncoder(hash).Encode(values) } // what JSON cannot hold is refused with the file
	write(saved.templateDigest(), saved.Level, saved.Turnaround, saved.Schema.Sampling, saved.Plan.Exclude, saved.Summary.Rows)
	for _, stated := range saved.Summary.Targets {
		write(stated.Labelled)
	}
	for _, e := range saved.Ensembles {
		for _, t := range e.Targets {
			write(t.Floor, t.Ceiling)
		}
		for _, m := range e.Members {
			hashRows(hash, m.coefficients)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func hashRows(hash io.Writer, values rows) {
	_ = binary.Write(hash, binary.LittleEndian, values.Pick(linalg.Count(values.Count)).Data) // a hash takes any bytes
}

type partFile struct {
	Template string       `json:"template"`
	Sources  []string     `json:"sources"`
	Adrift   bool         `json:"adrift"`
	Afresh   int          `json:"afresh"`
	Filled   []int64      `json:"filled"`
	Unused   []unusedFile `json:"unused"`
	Content  contentFile  `json:"content"`
}

type unusedFile struct {
	Stale      int64 `json:"stale"`
	Weightless int64 `json:"weightless"`
	Wild       int64 `json:"wild"`
}

func (p *partFile) arrays(v visitor) { p.Content.arrays(v.within("content")) }
func (p *partFile) needs() []string  { return p.Content.needs() }

// EncodePart returns a part's file.
func EncodePart(p model.Part) ([]byte, error) {
	unused := each(p.Unused, func(u labels.Unused) unusedFile { return unusedFile(u) })
	return encode(partFormat, &partFile{p.Template, p.Sources, p.Adrift, p.Afresh, p.Filled, unused, saveContent(p.Content)})
}

// DecodePart is the inverse of EncodePart.
func DecodePart(file []byte) (model.Part, error) {
	var p partFile
	if err := decode(file, partFormat, &p); err != nil {
		return model.Part{}, err
	}
	c, err := p.Content.load(false)
	if err == nil && (len(p.Filled) != len(c.Plan.Inputs) || len(p.Unused) != len(c.Ensembles)) {
		err = errors.New("its counts do not fit its model")
	}
	if err != nil {
		return model.Part{}, note.Fail(note.BadFile, "the summary cannot be used: {cause}", err)
	}
	unused := each(p.Unused, func(u unusedFile) labels.Unused { return labels.Unused(u) })
	return model.Part{Template: p.Template, Sources: p.Sources, Adrift: p.Adrift, Afresh: p.Afresh, Filled: p.Filled, Unused: unused, Content: c}, nil
}
