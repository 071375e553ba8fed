package table_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

const (
	plainLog  = "time,T °C,flow,y\n2024-03-13 23:00,1.5,1200.5,\n2024-03-14 00:00,-2.25,980,7\n2024-03-14 01:00,3,1100,\n"
	plainRead = "time: 03-13T23:00 03-14T00:00 03-14T01:00; T °C: 1.5 -2.25 3; flow: 1200.5 980 1100; y: NaN 7 NaN"
)

func TestWaysOfSaving(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plainLog) }
	times := func(name, a, b, c string) string {
		return swap("time", name, "2024-03-13 23:00", a, "2024-03-14 00:00", b, "2024-03-14 01:00", c)
	}
	lines := strings.SplitAfter(plainLog, "\n")
	for name, content := range map[string]string{
		"plain":            plainLog,
		"mark":             "\ufeff" + plainLog,
		"utf-16":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plainLog)),
		"windows-1252":     must(charmap.Windows1252.NewEncoder().String(plainLog)),
		"crlf":             swap("\n", "\r\n"),
		"cr":               swap("\n", "\r"),
		"tabs":             swap(",", "\t"),
		"decimal commas":   swap(",", ";", "1200.5", "1.200,5", ".", ","),
		"thousands":        swap("1200.5", `"1,200.5"`, "1100", `"1,100"`),
		"spaces":           swap(",", " , "),
		"titles":           "Plant 4\nSerial,1234\n\n# exported\n" + plainLog,
		"units":            swap("y\n", "y\n-,°C,l/min,ppm\n"),
		"dashes for units": swap("y\n", "y\n-,-,-,-\n"),
		"blank rows":       swap("7\n", "7\n\n,,,\n"),
		"restart":          swap("7\n", "7\n"+lines[0]),
		"total":            plainLog + "Total,2.25,3280.5,7\n",
		"missing words":    swap("1200.5,", "1200.5,#N/A", "1100,", "1100,I/O Timeout"),
		"detection limit":  swap(",7", ",<14"),
		"newest first":     lines[0] + lines[3] + lines[2] + lines[1],
		"day first":        times("time", "13/03/2024 23:00", "14/03/2024 00:00", "14/03/2024 01:00"),
		"am and pm":        times("time", "3/13/24 11:00:00 PM", "3/14/24 12:00:00 AM", "3/14/24 1:00:00 AM"),
		"zones":            times("time", "2024-03-14T00:00+01:00", "2024-03-14T00:00Z", "2024-03-13T20:00-05:00"),
		"serials":          times("Date", "45364.9583333", "45365", "45365.0416667"),
		"unix":             times("timestamp", "1710370800", "1710374400", "1710378000"),
		"unix ms":          times("ts", "1710370800000", "1710374400000", "1710378000000"),
		"date and clock":   times("Date,Time", "13.03.2024,23.00.00", "14.03.2024,00.00.00", "14.03.2024,01.00.00"),
		"parts":            times("year,month,day,hour", "2024,3,13,23", "2024,3,14,0", "2024,3,14,1"),
		"small letters":    times("time", "2024-03-13t23:00:00z", "2024-03-14t00:00:00z", "2024-03-14t01:00:00z"),
		"unknown zone":     times("time", "2024-03-13 23:00 IST", "2024-03-14 00:00 IST", "2024-03-14 01:00 IST"),
		"spaced dates":     times("time", "13 03 2024 23:00", "14 03 2024 00:00", "14 03 2024 01:00"),
		"twelve digits":    times("TIMESTAMP_START", "202403132300", "202403140000", "202403140100"),
		"ten digits":       times("time", "2024031323", "2024031400", "2024031401"),
		"ordinal dates":    times("time", "2024-073T23:00", "2024-074T00:00", "2024-074T01:00"),
		"year and day":     times("date,hour", "2024073,23", "2024074,0", "2024074,1"),
		"day of year":      times("Year,DoY,Hour", "2024,73,23", "2024,74,0", "2024,74,1.0"),
		"fractional day":   times("Year,DoY", "2024,73.958333", "2024,74", "2024,74.041667"),
		"packed hours":     times("Year,Day,Hour_Minute", "2024,73,2300", "2024,73,2400", "2024,74,100"),
		"money":            swap("1200.5", `"$1,200.5"`, "980", "980 €", "-2.25", "-$2.25"),
		"widths":           swap("y\n", "y\n20d,14n,15n,10s\n"),
		"numbered":         "1,2,3,4\n" + plainLog,
		"padded gzip":      string(storedAs(t, plainLog, ".csv.gz")) + "\x00\x00\x00" + string(storedAs(t, lines[0], ".csv.gz")) + "\x00",
		"json columns": `{"T °C":{"1710370800000":1.5,"1710374400000":-2.25,"1710378000000":3},` +
			`"flow":{"1710370800000":1200.5,"1710374400000":980,"1710378000000":1100},"y":{"1710370800000":null,"1710374400000":7,"1710378000000":null}}`,
		"json lists":    `{"time":["2024-03-13 23:00","2024-03-14 00:00","2024-03-14 01:00"],"T °C":[1.5,-2.25,3],"flow":[1200.5,980,1100],"y":[null,7,null]}`,
		"hour 24":       swap("2024-03-14 00:00", "2024-03-13 24:00"),
		"late midnight": swap("2024-03-14 00:00", "2024-03-13 00:00"),
		"aligned": "            time   T °C    flow  y\n2024-03-13 23:00    1.5  1200.5\n" +
			"2024-03-14 00:00  -2.25     980  7\n2024-03-14 01:00      3    1100\n",
		"json lines": `{"time":"2024-03-13 23:00","T \u00b0C":1.5,"flow":1200.5}` + "\n" +
			`{"y":7,"time":"2024-03-14 00:00","flow":980,"T °C":-2.25,"tags":[1,"]"]}` + "\n" +
			`{"time":"2024-03-14 01:00","T °C":3,"flow":1.1e3,"y":NaN}`,
	} {
		t.Run(name, func(t *testing.T) { equal(t, dump(t, openText(t, content, table.Options{})), plainRead) })
	}
}

const (
	wellLog = "# by hand\n~Version\nVERS. 2.0:\nWRAP. YES:\n~Well\nNULL. -1.5 : none\n~Curve\nDEPT.M :\nGR .API 45 310: gamma\nDT.US/F:\n" +
		"~Parameter\nBHT.DEGC 35.5:\n~A DEPT GR DT\n1200.00\n -1.500 9\n1200.25\n 40.5 8\n"
	segment     = "Channels\t1\nX_Dimension\tTime\nDelta_X\t60,0\n***End_of_Header***\nX_Value\tflow\tComment\n"
	measurement = "LabVIEW Measurement\t\nSeparator\tTab\n***End_of_Header***\n\n" + segment + "\t51,25\n\t51,125\tnoisy\n\n" + segment + "\t52\n"
)

func TestColumns(t *testing.T) {
	for _, c := range []struct {
		name, content, want string
		options             table.Options
	}{
		{name: "no header", content: "1.5,2\n3,4.5\n", want: "c1: 1.5 3; c2: 2 4.5"},
		{name: "header that counts", content: "1 2 3\n.5 .25 .1\n.7 .8 .9\n", want: "1: 0.5 0.7; 2: 0.25 0.8; 3: 0.1 0.9"},
		{name: "repeated name", content: "a,a\n1,2\n", want: "a: 1; a_2: 2"},
		{name: "large is not time", content: "a,b\n1,1700000000\n2,1700000001\n", want: "a: 1 2; b: 1.7e+09 1.700000001e+09"},
		{name: "stray word", content: "a,b\n1,x\nabout 2,y\n3,x\n", want: "a: 1 NaN 3; b: x|y|x"},
		{name: "code", content: "a,b\n1,5\n-999,6\n-999,-999\n2,7\n", want: "a: 1 NaN NaN 2; b: 5 6 NaN 7"},
		{name: "code that occurs once", content: "a\n1\n-999\n2\n", want: "a: 1 -999 2"},
		{name: "genuine 99", content: "a\n97.5\n99.0\n99.0\n90.1\n", want: "a: 97.5 99 99 90.1"},
		{name: "99 as a code", content: "a\n1.5\n99.0\n99.0\n4\n", want: "a: 1.5 NaN NaN 4"},
		{name: "no codes", content: "a\n1\n-999\n-999\n", want: "a: 1 -999 -999", options: table.Options{Missing: []string{"none"}}},
		{name: "own code", content: "a,b\n0,0\n1,1\n", want: "a: 0 1; b: NaN 1", options: table.Options{Missing: []string{"B=0"}}},
		{
			name: "parts with a total", content: "Year,DoY,a\n2024,1,1\n2024,2,1\n2024,3,1\n2024,4,1\n2024,5,1\n2024,366,1\nTotal,381,6\n",
			want: "time: 01-01T00:00 01-02T00:00 01-03T00:00 01-04T00:00 01-05T00:00 12-31T00:00; a: 1 1 1 1 1 1",
		},
		{name: "run of nines", content: "a\n1\n-9999.25\n-9999.25\n2\n", want: "a: 1 NaN NaN 2"},
		{name: "lot numbers", content: "lot,a\n2024-001,1\n2024-002,2\n", want: "lot: 2024-001|2024-002; a: 1 2"},
		{name: "unix in 2034", content: "time,a\n2024070100,1\n2024070160,2\n", want: "time: 02-20T17:41 02-20T17:42; a: 1 2"},
		{name: "stopwatch", content: "t,a\n58:59.5,1\n59:59.5,2\n00:59.5,3\n", want: "time: 01-01T00:58 01-01T00:59 01-01T01:00; a: 1 2 3"},
		{name: "long hours", content: "t,a\n23:00:00,1\n33:15:00,2\n", want: "time: 01-01T23:00 01-02T09:15; a: 1 2"},
		{name: "rows in a list", content: `{"data":[{"a":1},{"a":2}]}`, want: "a: 1 2"},
		{name: "well log", content: wellLog, want: "DEPT: 1200 1200.25; GR: NaN 40.5; DT: 9 8"},
		{name: "measurement", content: measurement, want: "time: 01-01T00:00 01-01T00:01 01-01T00:02; flow: 51.25 51.125 52"},
		{
			name: "late header", content: strings.Repeat("a setting of the instrument = on\n", 2000) + "a;b\n" + strings.Repeat("1;2\n", 60),
			options: table.Options{Header: "2001"}, want: "a:" + strings.Repeat(" 1", 60) + "; b:" + strings.Repeat(" 2", 60),
		},
		{name: "nested keys", content: `[{"a":{"b":1}},{"a":{"b":2}}]`, want: "a.b: 1 2"},
		{
			name: "clock change", content: "time,a\n2024-10-27 02:00,1\n2024-10-27 02:30,2\n2024-10-27 02:00,3\n2024-10-27 03:00,4\n",
			want: "time: 10-27T02:00 10-27T02:30 10-27T02:30 10-27T03:00; a: 1 2 3 4",
		},
		{
			name: "given date order", content: "date,a\n01/03/2024,1\n02/03/2024,2\n03/03/2024,3\n", options: table.Options{DateOrder: "mdy"},
			want: "time: 01-03T00:00 02-03T00:00 03-03T00:00; a: 1 2 3",
		},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, dump(t, openText(t, c.content, c.options)), c.want) })
	}
}

func TestLateValuesDecideTheType(t *testing.T) {
	f := openText(t, "a,y,mode\n"+strings.Repeat("1.5,,\n", 50_000)+"2.5,7,off\n", table.Options{})
	equal(t, f.Schema().Columns[1].Type, table.Number)
	equal(t, f.Schema().Columns[2].Type, table.Category)
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		"":                                      "holds no table",
		"a,b\n1,2\n3,4\n5,6,7\n8,9\n1,2\n3,4\n": "log.csv:4: the row has 3 cells",
		"#":                                     "holds no table",
		"a,b\n1,2\n\"3,4\n5,6\n":                "log.csv:3: a quote",
		"date,a\n01/02/2024,1\n03/04/2024,2\n":  `DateOrder "dmy"`,
		"a;b\n1,234;2\n5,678;3\n":               `Decimal ","`,
		"{\"a\":1}\n{\"a\":2,\n":                "ends too soon",
		"{\"a\":1}\n{\"a\" 2}\n":                "log.csv:2: this is not valid JSON",
		"\x1f\x8b\x08\x00\x00\x00":              "cut short",
		"PK\x03\x04 and no more":                "damaged",
		wellLog + "1200.5\n":                    "log.csv:18: the row has 1 value",
		`{"a":{"0":1,"1":2},}`:                  "a table by columns",
		"MATLAB 5.0 MAT-file":                   "not text",
		"Made by hand \x01\x02\x03\x04\x05\x06\x07\x0e\x0f\x10\x11\x12\x13\x14": "not text",
		"PAR1\x15\x00":                       "damaged",
		"\xd0\xcf\x11\xe0\xa1\xb1":           "save it as .xlsx",
		"a\n" + strings.Repeat("1", 17<<20):  "longer than the limit",
		strings.Repeat("1,", 20_001) + "1\n": "the limit is 20000",
	} {
		_, err := table.Open(t.Context(), []string{saved(t, "log.csv", content)}, table.Options{})
		failsWith(t, err, want)
		equal(t, note.KindOf(err), note.BadData)
	}
}

func TestOptionErrors(t *testing.T) {
	for _, options := range []table.Options{
		{Delimiter: "ab"}, {Decimal: ";"}, {DateOrder: "dym"}, {Encoding: "morse"}, {Header: "0"}, {Sheet: "1"},
		{Time: []string{"when"}}, {Time: []string{"time", "time"}}, {Missing: []string{"z=1"}},
	} {
		_, err := table.Open(t.Context(), []string{saved(t, "log.csv", plainLog)}, options)
		if _, ok := errors.AsType[*table.OptionError](err); !ok {
			t.Errorf("%+v gives %v", options, err)
		}
		equal(t, note.KindOf(err), note.BadOption)
	}
}

func TestLikeOverrulesTheFile(t *testing.T) {
	trained := openText(t, "date,a,b,mode\n13/03/2024,1,1,x\n14/03/2024,-999,2,y\n15/03/2024,-999,3,x\n", table.Options{})
	var kept table.Schema
	if err := json.Unmarshal(must(json.Marshal(trained.Schema())), &kept); err != nil {
		t.Fatal(err)
	}
	later := openText(t, "MODE,date,a,b\n1,01/04/2024,-999,9999\n2,02/04/2024,5,9999\n", table.Options{Like: &kept})
	equal(t, dump(t, later), "time: 04-01T00:00 04-02T00:00; MODE: 1|2; a: NaN 5; b: 9999 9999")
}

func TestSeveralFilesAreOneLog(t *testing.T) {
	later := saved(t, "b.tsv", "Y\ttime\n4\t2024-03-14 03:00\n")
	f := openPaths(t, table.Options{Stdin: strings.NewReader("time,a,y\n2024-03-14 00:00,1,2\n2024-03-14 01:00,5,3\n")}, later, "-")
	equal(t, dump(t, f), "time: 03-14T00:00 03-14T01:00 03-14T03:00; Y: 2 3 4; a: 1 5 NaN")
	equal(t, f.Profile().Absent, 1)
	equal(t, f.Profile().Backward, 1)
}

// shuffledLog has the row with y = k at second k, and the rows in a random order.
func shuffledLog(rows int) string {
	var text strings.Builder
	text.WriteString("time,note,y\n")
	for _, k := range rand.New(rand.NewPCG(1, 2)).Perm(rows) {
		fmt.Fprintf(&text, "%s,\"a\nb,%d\",%d\n", time.Unix(1.7e9+int64(k), 0).UTC().Format(time.DateTime), k%3, k)
	}
	return text.String()
}

func TestMemoryAndThreadsChangeNothing(t *testing.T) {
	const rows = 70_000
	content := shuffledLog(rows)
	for _, options := range []table.Options{{Threads: 1}, {Threads: 3, MaxMemory: 8 << 20}} {
		f := openText(t, content, options)
		var sizes []int
		next := 0
		err := f.Scan(t.Context(), func(b *table.Batch) error {
			for i, y := range b.Columns[2].Numbers {
				if y != float64(next) || b.Time[i] != (1.7e9+int64(next))*1e9 || b.Columns[1].Strings[i] != fmt.Sprint("a\nb,", next%3) {
					return fmt.Errorf("%s is out of place", b.Where(i))
				}
				next++
			}
			sizes = append(sizes, b.Len)
			return nil
		})
		if err != nil || !slices.Equal(sizes, []int{1 << 16, rows - 1<<16}) {
			t.Fatal(sizes, err)
		}
		if written(t, f, table.Annotation{KeepAll: true}) != content {
			t.Error("the copy differs from the input")
		}
	}
}

func TestCancelInterruptsAWaitingRead(t *testing.T) {
	silent, _ := io.Pipe()
	defer silent.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := table.Open(ctx, []string{"-"}, table.Options{Stdin: silent}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func BenchmarkOpenAndScan(b *testing.B) {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("a,b,c,d,e,f,g,h,i,j,k,l,y\n")
	for cell := range 2000 * 13 {
		text = append(fmt.Append(text, random.NormFloat64()), ",,,,,,,,,,,,\n"[cell%13])
	}
	path := saved(b, "log.csv", string(text))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		f := must(table.Open(b.Context(), []string{path}, table.Options{}))
		if err := errors.Join(f.Scan(b.Context(), func(*table.Batch) error { return nil }), f.Close()); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkOpenLog reads 2 million rows of a time, a category and 13 numbers with 3 decimals.
func BenchmarkOpenLog(b *testing.B) {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("time,mode,a,b,c,d,e,f,g,h,i,j,k,l,y\n")
	for i := range 2_000_000 {
		text = time.Unix(1.7e9+int64(i)*10, 0).UTC().AppendFormat(text, time.DateTime)
		text = append(text, []string{",idle", ",run", ",cleaning"}[i/1000%3]...)
		for j := range 13 {
			text = strconv.AppendFloat(append(text, ','), float64(j*j)+10*random.NormFloat64(), 'f', 3, 64)
		}
		text = append(text, '\n')
	}
	path := filepath.Join(b.TempDir(), "log.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := must(table.Open(b.Context(), []string{path}, table.Options{MaxMemory: 4 << 30})).Close(); err != nil {
			b.Fatal(err)
		}
	}
}
