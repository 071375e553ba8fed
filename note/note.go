// Package note holds what mercer has to say as values: the notes of a summary, and errors.
//
// Each has a [Kind] that a program can test, fields with its particulars, and a sentence. Where a
// sentence names an option, each interface gives its own [Spelling]: the command line its flag,
// Python its keyword, and Go its field.
package note

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer/mercer/internal/phrase"
)

// A Kind says what a note or an error is about. Kinds outlast the wording of sentences.
type Kind string

// A Note is one thing that mercer has to say.
type Note struct {
	Kind Kind `json:"kind"`
	// Template is the sentence, with these places in it:
	//
	//	{name}          a field
	//	{name:quoted}   a field in quotation marks
	//	{name:figure}   a number, to three digits
	//	{name:row}      a count of any other noun, as in "1 row" or "2,500 rows"
	//	{@Option}       an option, by its name in Go
	//	{@Option=text}  an option with a value
	Template string `json:"template"`
	// Fields are strings and finite float64s. A user's text stands only here, never in the template.
	Fields map[string]any `json:"fields,omitempty"`
}

var place = regexp.MustCompile(`\{(@?\w+)(?:[:=]([^{}]*))?\}`)

// New returns a note. The values are those of the template's fields, in the order in which each first appears.
func New(kind Kind, template string, values ...any) Note {
	n := Note{Kind: kind, Template: template}
	names := fieldsOf(template)
	if len(names) != len(values) {
		panic(fmt.Sprintf("%d values for the template %q", len(values), template))
	}
	if len(names) > 0 {
		n.Fields = make(map[string]any, len(names))
	}
	for i, name := range names {
		n.Fields[name] = plain(values[i])
	}
	return n
}

func fieldsOf(template string) (names []string) {
	for _, match := range place.FindAllStringSubmatch(template, -1) {
		if name := match[1]; name[0] != '@' && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// plain turns a value into one that JSON keeps as it is.
func plain(value any) any {
	switch v := reflect.ValueOf(value); {
	case !v.IsValid() || v.Type().NumMethod() > 0: // such as an error or a duration, which word themselves
	case v.CanInt():
		return float64(v.Int())
	case v.CanFloat() && math.Abs(v.Float()) <= math.MaxFloat64:
		return v.Float()
	}
	return fmt.Sprint(value)
}

// Remark is the kind of a note that is only a sentence: a caller's own, or one from an older file.
const Remark Kind = "remark"

// Remarks returns sentences as notes.
func Remarks(sentences []string) (notes List) {
	for _, sentence := range sentences {
		notes = append(notes, New(Remark, "{text}", sentence))
	}
	return notes
}

// A Spelling words an option, given by its name in Go, with a value unless that is empty.
type Spelling func(option, value string) string

// InGo is the spelling of Go programs: the name of the field.
func InGo(option, value string) string {
	if value == "" {
		return option
	}
	return option + " " + strconv.Quote(value)
}

// String returns the sentence for a Go program.
func (n Note) String() string { return n.Spell(InGo) }

// Spell returns the sentence.
func (n Note) Spell(spelling Spelling) string {
	return place.ReplaceAllStringFunc(n.Template, func(text string) string {
		match := place.FindStringSubmatch(text)
		name, detail := match[1], match[2]
		if option, isOption := strings.CutPrefix(name, "@"); isOption {
			return spelling(option, detail)
		}
		return word(n.Fields[name], detail)
	})
}

// largestCount is the largest whole number that a float64 is sure to hold exactly.
const largestCount = 1 << 53

func word(value any, form string) string {
	number, isNumber := value.(float64)
	isWhole := isNumber && number == math.Trunc(number) && math.Abs(number) <= largestCount
	switch {
	case form == "quoted":
		return strconv.Quote(word(value, ""))
	case form == "figure" && isNumber:
		return phrase.Figure(number)
	case form != "" && isWhole:
		return phrase.Counted(int64(number), form)
	case isWhole:
		return strconv.FormatInt(int64(number), 10)
	}
	return fmt.Sprint(value)
}

// A List is notes in the order in which they were made.
type List []Note

// With returns the list and those of the notes that it lacks. It leaves l as it was.
func (l List) With(notes ...Note) List {
	l = slices.Clip(l)
	for _, n := range notes {
		if !slices.ContainsFunc(l, func(other Note) bool { return reflect.DeepEqual(n, other) }) {
			l = append(l, n)
		}
	}
	return l
}

// Add appends [New]'s note, unless the list has it.
func (l *List) Add(kind Kind, template string, values ...any) {
	*l = l.With(New(kind, template, values...))
}

// Has reports whether a note is of the kind.
func (l List) Has(kind Kind) bool {
	return slices.ContainsFunc(l, func(n Note) bool { return n.Kind == kind })
}

// Spell returns the sentences. It never returns nil.
func (l List) Spell(spelling Spelling) []string {
	sentences := make([]string, len(l))
	for i, n := range l {
		sentences[i] = n.Spell(spelling)
	}
	return sentences
}
