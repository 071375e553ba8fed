package modelfile

import (
	"slices"
	"strconv"

	"github.com/mercer/mercer/internal/features"
	"github.com/mercer/mercer/internal/model"
	"github.com/mercer/mercer/note"
)

// version is that of the format which is written. It rises when the meaning of a field changes.
const version = 2

func checkVersion(text string) (int, error) {
	found, err := strconv.Atoi(text)
	switch {
	case err != nil || found < 1:
		return 0, note.Fail(note.BadFile, "it has format version {found:quoted}, which no release has written; make the file again", text)
	case found > version:
		return 0, note.Fail(note.BadFile, "it has format version {found}, and this release reads up to version {version}; upgrade mercer", found, version)
	}
	return found, nil
}

// A migration brings documents up to date whose version is at most upTo.
type migration struct {
	upTo  int
	apply func(document)
}

// migrations run in this order.
var migrations = []migration{{version, notesFromSentences}, {1, recalibrate}, {1, markZoned}, {1, rehashTemplate}}

func migrate(d document, from int) {
	for _, m := range migrations {
		if from <= m.upTo {
			m.apply(d)
		}
	}
}

// contentOf returns the model in a document, or nil.
func contentOf(d document) *contentFile {
	switch d := d.(type) {
	case *contentFile:
		return d
	case *partFile:
		return &d.Content
	}
	return nil
}

// notesFromSentences gives notes to a summary that has only their sentences.
func notesFromSentences(d document) {
	c := contentOf(d)
	if c == nil {
		return
	}
	s := &c.Summary
	if s.Notes == nil {
		s.Notes = each(note.Remarks(s.Warnings), saveNote)
	}
	for i, ignored := range s.Ignored {
		if ignored.Note == nil {
			s.Ignored[i].Note = new(saveNote(note.Remarks([]string{ignored.Reason})[0]))
		}
	}
}

// markZoned says that a log had a time zone, which version 1 shows only in its memory.
func markZoned(d document) {
	if c := contentOf(d); c != nil && c.Memory != nil {
		c.Schema.Zoned = slices.ContainsFunc(c.Memory.Series, func(s seriesFile) bool { return s.Zone != 0 })
	}
}

// rehashTemplate lets a part of version 1, which hashed its template's whole file, add to new parts.
func rehashTemplate(d document) {
	if p, ok := d.(*partFile); ok {
		p.Template = p.Content.templateDigest()
	}
}

// A need is a kind of thing in a file that changes its predictions. A reader that lacks one refuses the
// file, where it would pass over a mere field.
func need[Kind ~string](sort string, kind Kind) string { return sort + ":" + string(kind) }

// firstNeeds are those that every release knows, and that files therefore leave out. This list never grows.
var firstNeeds = []string{
	"method:auto", "method:ridge", "method:semi",
	"feature:signal", "feature:clock", "feature:cycle", "feature:elapsed", "feature:weekdays",
	"kernel:gaussian", "kernel:laplacian", "kernel:matern32", "kernel:matern52", "kernel:linear", "kernel:polynomial",
	"kernel:periodic", "kernel:circle", "kernel:constant", "kernel:named", "kernel:sum", "kernel:product",
}

// knownNeeds are those that this release meets. A kernel of a new kind is added here.
func knownNeeds() []string {
	known := slices.Clone(firstNeeds)
	for _, e := range model.Estimators {
		known = append(known, need("method", e.Name))
	}
	for _, kind := range features.Kinds {
		known = append(known, need("feature", kind))
	}
	return known
}

func beyondFirst(needs []string) []string {
	needs = slices.DeleteFunc(needs, func(n string) bool { return slices.Contains(firstNeeds, n) })
	slices.Sort(needs)
	return slices.Compact(needs)
}

func checkNeeds(needs []string) error {
	known := knownNeeds()
	for _, n := range needs {
		if !slices.Contains(known, n) {
			return note.Fail(note.BadFile, "it needs {need:quoted}, which this release lacks; upgrade mercer", n)
		}
	}
	return nil
}

func (c *contentFile) needs() (needs []string) {
	if c.Plan != nil {
		needs = each(c.Plan.Features, func(f featureFile) string { return need("feature", f.Kind) })
	}
	var addKernel func(kernelFile)
	addKernel = func(k kernelFile) {
		needs = append(needs, need("kernel", k.Kind))
		for _, part := range k.Parts {
			addKernel(part)
		}
	}
	for _, e := range c.Ensembles {
		needs = append(needs, need("method", e.Method))
		for _, m := range e.Members {
			addKernel(m.Kernel)
		}
	}
	return needs
}
