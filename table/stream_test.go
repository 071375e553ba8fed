package table_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mercer/mercer/table"
)

// In a bubble, a row that waits for the next one is a deadlock and fails at once.
func TestStreamAnswersEachRowAsItArrives(t *testing.T) {
	like := openText(t, plainLog, table.Options{}).Schema()
	rows := []string{"2024-03-15 00:00,1,2,\n", "2024-03-15 01:00,3,4,\n", "2024-03-15 00:30,5,6,\n"}
	for name, c := range map[string]struct {
		above string
		rows  []string
	}{
		"header":    {"time,T °C,flow,y\n", rows},
		"titles":    {"Plant 4\nSerial,1234\ntime,T °C,flow,y\n-,°C,l/min,ppm\n", rows},
		"no header": {"", rows},
		"json": {"", []string{
			`{"time":"2024-03-15 00:00","flow":2}` + "\n", `{"time":"2024-03-15 01:00","flow":4}` + "\n", `{"time":"2024-03-15 00:30"}` + "\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				in, logger := io.Pipe()
				screen, out := io.Pipe()
				go func() { out.CloseWithError(echoFlow(t, in, out, like)) }()
				for line := range strings.Lines(c.above) {
					must(io.WriteString(logger, line))
				}
				answers := bufio.NewReader(screen)
				for k, want := range [][]string{{"time,flow\n", "2024-03-15 00:00,2\n"}, {"2024-03-15 01:00,4\n"}} {
					must(io.WriteString(logger, c.rows[k]))
					for _, line := range want {
						equal(t, must(answers.ReadString('\n')), line)
					}
				}
				must(io.WriteString(logger, c.rows[2]))
				_, err := answers.ReadByte()
				failsWith(t, err, "runs backwards")
			})
		})
	}
}

func echoFlow(t *testing.T, in io.Reader, out io.Writer, like *table.Schema) error {
	stream, err := table.NewStream(t.Context(), table.Options{Stdin: in, Like: like})
	if err != nil {
		return err
	}
	defer stream.Close()
	keep := append(stream.Schema().TimeColumns(), must(stream.Schema().Find("flow")))
	return table.Annotate(t.Context(), stream, table.Destination{Writer: out}, table.Annotation{Keep: keep})
}

func TestStreamReadsWhatAFileDoes(t *testing.T) {
	stream := must(table.NewStream(t.Context(), table.Options{Stdin: strings.NewReader(plainLog)}))
	defer stream.Close()
	equal(t, dump(t, stream), plainRead)
	equal(t, stream.Profile().Rows, 3)
	failsWith(t, stream.Scan(t.Context(), nil), "only once")
}

func TestALenientStreamCanStopWhileItCatchesUp(t *testing.T) {
	const rows, few = 100_000, 2000
	reading, stop := context.WithCancel(t.Context())
	defer stop()
	text := "flow,heat\n" + strings.Repeat("120.25,88.125\n", rows)
	stream := must(table.NewStream(reading, table.Options{Stdin: strings.NewReader(text), SetAside: func(error) {}}))
	defer stream.Close()
	taken := 0
	err := stream.Scan(t.Context(), func(b *table.Batch) error {
		if taken += b.Len; taken > few/2 {
			stop()
		}
		return nil
	})
	if err != nil || taken > few {
		t.Errorf("it took %d rows (%v)", taken, err)
	}
}
