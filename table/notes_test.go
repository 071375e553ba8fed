package table_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

func kindsOf(source table.Source) string {
	var kinds []note.Kind
	for _, n := range table.NotesOf(source) {
		kinds = append(kinds, n.Kind)
	}
	return fmt.Sprint(kinds)
}

const gappyLog = "Pump 7\ntime,a\n2024-03-01,1\n2024-03-02,Bad\n2024-03-03,3\n2024-03-05,4\n"

func TestNotesPassThroughEveryWrapper(t *testing.T) {
	const (
		ofLog  = "lines-skipped absent-steps missing-code"
		ofJoin = "beyond-limit samples-joined"
	)
	lab := saved(t, "lab.csv", "time,y\n2024-03-01,<1\n2024-03-02,2\n")
	join := func(log table.Source) table.Source {
		return must(table.JoinLabels(t.Context(), log, lab, table.LabelOptions{Columns: []string{"y"}}))
	}
	complete := func(log table.Source) table.Source { return must(table.Regular(t.Context(), log, "")) }
	collect := func(source table.Source) table.Source { return must(table.Collect(t.Context(), source)) }
	file := openText(t, gappyLog, table.Options{})
	stream := must(table.NewStream(t.Context(), table.Options{Stdin: strings.NewReader(gappyLog)}))
	defer stream.Close()
	for _, c := range []struct {
		source table.Source
		want   string
	}{
		{file, ofLog},
		{collect(stream), ofLog},
		{stream, ofLog},
		{join(file), ofLog + " " + ofJoin},
		{complete(file), ofLog + " rows-inserted"},
		{collect(complete(join(collect(file)))), ofLog + " " + ofJoin + " rows-inserted"},
		{join(complete(file)), ofLog + " rows-inserted " + ofJoin},
		{must(table.New(table.Field{Name: "a", Numbers: []float64{1}})), ""},
	} {
		equal(t, kindsOf(c.source), "["+c.want+"]")
	}
}

func inBrackets(option, value string) string { return "[" + option + ":" + value + "]" }

func TestNotesHoldTheUsersTextInFields(t *testing.T) {
	path := saved(t, "{@Time}.csv", "a,{b},{b}\n\"1,234\",1.5,2\n")
	notes := table.NotesOf(openPaths(t, table.Options{}, path))
	equal(t, strings.Join(notes.Spell(inBrackets), "\n"), path+`: two columns are named "{b}"; the later is called "{b}_2"`+"\n"+
		`column "a": the comma in numbers like 1,234 was read as grouping thousands; pass [Decimal:,] if it marks decimals`)
	equal(t, notes[1].Fields["column"], any("a"))
}

func TestErrorsLeaveOptionsToTheInterface(t *testing.T) {
	_, err := table.Regular(t.Context(), openText(t, "a\n1\n", table.Options{}), "")
	refused, _ := errors.AsType[*table.OptionError](err)
	equal(t, refused.Option, "Regular")
	equal(t, note.Spell(err, inBrackets), `[Regular:] "true": the log has no times, so no step can be absent; name them with [Time:]`)

	_, err = openBytes(t, []byte("a;b\n1,234;2\n5,678;3\n"))
	unread, _ := errors.AsType[*table.CellError](err)
	equal(t, unread.Line, 2)
	equal(t, note.Spell(err, inBrackets), `standard input:2: column "a": "1,234" is not clearly a fraction or thousands; `+
		"pass [Decimal:,] if the comma marks decimals, or else [Decimal:.]")
}
