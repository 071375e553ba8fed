package table_test

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

var learnY = table.Options{Targets: []string{"y"}}

func clockAt(seconds int) string {
	return time.Date(2024, 3, 4, 0, 0, seconds, 0, time.UTC).Format(time.DateTime)
}

// longLog returns a long table of readings such as "90 flow 1.5", which is at 90 seconds.
func longLog(header string, readings ...string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for _, reading := range readings {
		cells := strings.Fields(reading)
		cells[0] = clockAt(must(strconv.Atoi(cells[0])))
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

// minutely returns a reading of a tag for each minute, so many seconds into it.
func minutely(tag string, seconds int, values ...string) (readings []string) {
	for k, value := range values {
		readings = append(readings, fmt.Sprint(60*k+seconds, " ", tag, " ", value))
	}
	return readings
}

// A table that is melted and shuffled must come back as it was, also by way of the disk.
func TestPivotUndoesAMelt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var wide strings.Builder
	wide.WriteString("time,a,b,mode,y\n")
	var readings []string
	for k := range 6000 {
		seconds := 60 * (k + 500*(k/2000)) // with outages
		cells := []string{fmt.Sprint(random.Float64()), fmt.Sprint(random.IntN(9)), []string{"on", "off"}[random.IntN(2)], ""}
		if k%7 == 0 {
			cells[3] = fmt.Sprint(random.Float64())
		}
		if k%41 == 3 {
			cells[0] = ""
		}
		wide.WriteString(clockAt(seconds) + "," + strings.Join(cells, ",") + "\n")
		for j, tag := range []string{"a", "b", "mode", "y"} {
			if cells[j] != "" {
				readings = append(readings, fmt.Sprint(seconds, " ", tag, " ", cells[j]))
			}
		}
	}
	for _, memory := range []int64{0, 1 << 20} {
		pivoted := openText(t, longLog("time,tag,value", readings...), table.Options{Targets: []string{"y"}, MaxMemory: memory})
		equal(t, written(t, pivoted, table.Annotation{KeepAll: true}) == wide.String(), true)
		random.Shuffle(len(readings), reflect.Swapper(readings))
	}
}

func TestLongTables(t *testing.T) {
	const times = "time: 03-04T00:00 03-04T00:01 03-04T00:02 03-04T00:03 03-04T00:04 03-04T00:05; "
	flow := minutely("flow", 2, "1.5", "2.5", "3.5", "4.5", "5.5", "6.5")
	graded := func(good, bad string) []string {
		return append(minutely("flow", 0, "1 "+good, "2 "+good, "0 "+bad, "4 "+good, "5 "+good, "6 "+good), "60 y 7 "+good, "120 y 8 "+bad)
	}
	const sound = times + "flow: 1 2 NaN 4 5 6; y: NaN 7 NaN NaN NaN NaN"
	for name, c := range map[string]struct {
		content, want string
		options       table.Options
	}{
		"own clocks": {
			longLog("time,tag,value", slices.Concat(flow, minutely("temp", 9, "11", "12", "13", "14", "15", "16"), []string{"100 y <8"})...),
			times + "flow: 1.5 2.5 3.5 4.5 5.5 6.5; temp: 11 12 13 14 15 16; y: NaN 4 NaN NaN NaN NaN", learnY,
		},
		"on change": {
			longLog("when,entity_id,state", append(flow[:6:6], "1 pump on", "130 pump off", "140 pump unavailable", "150 pump off", "2 y 1")...),
			times + "flow: 1.5 2.5 3.5 4.5 5.5 6.5; pump: on|on|on|off|off|off; y: 1 NaN NaN NaN NaN NaN", learnY,
		},
		"words of quality": {longLog("time,tag,value,quality", graded("Good", "BadCommFailure")...), sound, learnY},
		"classic codes":    {longLog("time,tag,value,quality", graded("192", "0")...), sound, learnY},
		"status codes":     {longLog("time,tag,value,status", graded("0", "0x80000000")...), sound, learnY},
		"flags":            {longLog("time,tag,value,questionable", graded("False", "True")...), sound, learnY},
		"a tag's own code": {
			longLog("time,tag,value", minutely("flow", 0, "1", "2", "0", "4", "5", "6")...), times + "flow: 1 2 NaN 4 5 6",
			table.Options{Pivot: []string{"tag,value"}, Missing: []string{"flow=0"}},
		},
		"beside labels": {
			longLog("time,TagName,Value,vValue,Latitude", "0 a 1 1 50.5", "0 b 2 2 50.5"), "time: 03-04T00:00; a: 1; b: 2", table.Options{Targets: []string{"y"}, HasLabels: true},
		},
		"a word like the target": {
			longLog("time,on,flow", "0 y 1", "60 n 2"), "time: 03-04T00:00 03-04T00:01; on: y|n; flow: 1 2", table.Options{Targets: []string{"y"}, HasLabels: true},
		},
		"two columns of names": {
			longLog("time,room,id,x", "0 a 07 1", "0 b 07 2"), "time: 03-04T00:00; a.07: 1; b.07: 2", table.Options{Pivot: []string{"room,id,x"}},
		},
		"series": {
			longLog("time,site,tag,value", "0 B a 1", "0 A a 2", "0 A y 3", "60 B a 4"), "time: 03-04T00:00 03-04T00:00 03-04T00:01; site: A|B|B; a: 2 1 4; y: 3 NaN NaN",
			table.Options{Targets: []string{"y"}, Group: "site"},
		},
		"annotated": {
			"#group,false,false,true,false,false,true\n#default,_result,,,,,\n,result,table,_start,_time,_value,_field\n" +
				",,0,2024-03-01T00:00:00Z,2024-03-04T00:00:00Z,1.5,a\n,,1,2024-03-01T00:00:00Z,2024-03-04T00:00:00Z,2.5,y\n",
			"time: 03-04T00:00; a: 1.5; y: 2.5", learnY,
		},
		"decimal commas": {"Datum;Zeit;Name;Wert\n14.03.2024;05:00;a;1,5\n14.03.2024;05:00;y;2,25\n", "time: 03-14T05:00; a: 1.5; y: 2.25", learnY},
	} {
		t.Run(name, func(t *testing.T) { equal(t, dump(t, openText(t, c.content, c.options)), c.want) })
	}
}

func TestLongTablesThatAreRefused(t *testing.T) {
	two := longLog("time,site,tag,value", "0 A a 1", "0 B a 2", "0 A y 3", "0 B y 4")
	for want, options := range map[string]table.Options{
		`mixes a quantity for each "tag"`: {Targets: []string{"value"}},
		`one of "site" tells them apart`:  learnY,
		`no column "name"`:                {Pivot: []string{"name,value"}},
		"need a column each":              {Pivot: []string{"tag,time"}},
		"needs times":                     {Pivot: []string{"tag,value"}, Time: []string{"none"}},
		"as in tag,value":                 {Pivot: []string{"tag"}},
	} {
		_, err := table.Open(t.Context(), []string{saved(t, "log.csv", two)}, options)
		failsWith(t, err, want)
	}
	equal(t, openText(t, two, table.Options{Targets: []string{"value"}, Pivot: []string{"none"}}).Profile().Rows, 4)
	path := saved(t, "log.csv", longLog("time,tag,value", "0 a 1", "0 y 2"))
	failsWith(t, table.Annotate(t.Context(), openPaths(t, learnY, path), table.Destination{Path: path}, table.Annotation{KeepAll: true}), "also an input")
}

// ownClocks returns readings in time order: of two periodic tags with an outage, of a switch, and labels.
func ownClocks(random *rand.Rand, minutes int) (readings []string) {
	for second := range 60 * minutes {
		for tag, isDue := range []bool{second%60 == 3 && second/60%50 < 45, second%120 == 7 && second/60%50 < 45, random.IntN(700) == 0, random.IntN(300) == 0} {
			if isDue {
				readings = append(readings, fmt.Sprint(second, " ", []string{"a", "b", "switch", "y"}[tag], " ", second))
			}
		}
	}
	return readings
}

// Each value is the second of its reading, so a row shows what it has taken.
func TestARowHasTheLatestReadingsAndNoneFromLater(t *testing.T) {
	readings := ownClocks(rand.New(rand.NewPCG(3, 4)), 400)
	file := openText(t, longLog("time,tag,value", readings...), learnY)
	all := must(table.Collect(t.Context(), file)).All()
	equal(t, file.Schema().Pivot.Step, time.Minute)
	for tag, lasts := range map[string]float64{"a": 90, "b": 180, "switch": math.Inf(1)} {
		for i, got := range all.Columns[must(file.Schema().Find(tag))].Numbers {
			now := float64(all.Time[i] / 1e9 % (24 * 3600))
			want := math.NaN()
			for _, reading := range readings {
				cells := strings.Fields(reading)
				if at := must(strconv.ParseFloat(cells[0], 64)); cells[1] == tag && at <= now && now-at < lasts {
					want = at
				}
			}
			equal(t, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func modelOf(file *table.File) *table.Schema {
	like := *file.Schema()
	like.Targets = []string{"y"}
	return &like
}

func TestALongStreamReadsWhatItsFileDoes(t *testing.T) {
	for seed := range uint64(5) {
		content := longLog("time,tag,value", ownClocks(rand.New(rand.NewPCG(seed, 5)), 300)...)
		file := openText(t, content, learnY)
		_, bare, _ := strings.Cut(content, "\n")
		for _, text := range []string{content, bare} {
			stream := must(table.NewStream(t.Context(), table.Options{Like: modelOf(file), Stdin: iotest.OneByteReader(strings.NewReader(text))}))
			equal(t, dump(t, stream), dump(t, file))
			equal(t, table.NotesOf(stream).Has(note.Pivoted), true)
		}
		equal(t, dump(t, openText(t, content, table.Options{Like: modelOf(file)})), dump(t, file))
	}
}

// In a bubble, a row that waits for more than it needs is a deadlock and fails at once.
func TestALongStreamAnswersARowOnceItsTagsHaveCome(t *testing.T) {
	like := openText(t, "time,flow,b\n2024-03-03 00:00,1,2\n", table.Options{}).Schema()
	synctest.Test(t, func(t *testing.T) {
		in, logger := io.Pipe()
		screen, out := io.Pipe()
		go func() { out.CloseWithError(echoFlow(t, in, out, like)) }()
		answers := bufio.NewReader(screen)
		must(io.WriteString(logger, longLog("time,tag,value", "60 flow 1", "60 b 2")))
		equal(t, must(answers.ReadString('\n')), "time,flow\n")
		equal(t, must(answers.ReadString('\n')), clockAt(60)+",1\n")
		must(io.WriteString(logger, clockAt(0)+",flow,3\n"))
		_, err := answers.ReadByte()
		failsWith(t, err, "runs backwards")
	})
}

// FuzzLong checks that any rows give an error, or a wide table that its own schema reads again.
func FuzzLong(f *testing.F) {
	f.Add(longLog("", ownClocks(rand.New(rand.NewPCG(1, 1)), 12)...))
	f.Add(longLog("", "0 a 1 A 192", "0 a 2 B 0", "5 y <3 A 192", `9 "b" "x" B 192`))
	f.Fuzz(func(t *testing.T, rows string) {
		content := "time,tag,value,site,quality\n" + rows
		options := table.Options{Pivot: []string{"tag,value"}, Targets: []string{"y"}, Group: "site", Stdin: strings.NewReader(content)}
		file, err := table.Open(t.Context(), []string{"-"}, options)
		if err != nil {
			return
		}
		defer file.Close()
		equal(t, int64(must(table.Collect(t.Context(), file)).All().Len), file.Profile().Rows)
		written(t, file, table.Annotation{KeepAll: true})
		if stream, err := table.NewStream(t.Context(), table.Options{Like: modelOf(file), Stdin: strings.NewReader(content)}); err == nil {
			_, _ = table.Collect(t.Context(), stream)
			_ = table.NotesOf(stream)
			_ = stream.Close()
		}
	})
}

func TestALongStreamKeepsLateLabelsApart(t *testing.T) {
	readings := slices.Concat(minutely("flow", 0, "1", "2", "3", "4"), []string{"70 y 5.5"})
	content := longLog("time,tag,value", readings...)
	stream := must(table.NewStream(t.Context(), table.Options{Like: modelOf(openText(t, content, learnY)), Stdin: strings.NewReader(content)}))
	equal(t, dump(t, stream), "time: 03-04T00:00 03-04T00:01 03-04T00:02 03-04T00:03; flow: 1 2 3 4; y: NaN NaN NaN NaN")
	equal(t, table.NotesOf(stream).Has(note.ReadingsUnused), true)
	equal(t, dump(t, must(stream.Late(t.Context()))), "time: 03-04T00:01; y: 5.5")
	equal(t, table.NotesOf(stream).Has(note.ReadingsUnused), false)
}

func TestANewSeriesMayJustMissARow(t *testing.T) {
	flows := minutely("A flow", 0, "1", "2", "3", "4", "5", "6")
	like := modelOf(openText(t, longLog("time,site,tag,value", slices.Concat(flows, minutely("A temp", 20, "1", "2", "3", "4", "5", "6"))...),
		table.Options{Pivot: []string{"tag,value"}, Group: "site"}))
	live := longLog("time,site,tag,value", "0 A flow 1", "60 A flow 2", "10 B flow 7", "70 B flow 8")
	stream := must(table.NewStream(t.Context(), table.Options{Like: like, Stdin: strings.NewReader(live)}))
	equal(t, dump(t, stream), "time: 03-04T00:00 03-04T00:00 03-04T00:01 03-04T00:01; site: A|B|A|B; flow: 1 7 2 8; temp: NaN NaN NaN NaN")
}
