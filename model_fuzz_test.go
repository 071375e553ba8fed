package mercer_test

import (
	"encoding/binary"
	"math"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/internal/modelfile"
	"github.com/mercer/mercer/internal/oracle"
)

// An alterable is a model's file, with the places of the values in its header.
type alterable struct {
	header, arrays []byte
	values         [][]int
}

var headerValue = regexp.MustCompile(`[:,\[](-?[0-9][0-9.e+-]*|true|false|null|\\"[^\\]*\\")[,\]}]`)

func newAlterable(file []byte) alterable {
	end := 8 + binary.LittleEndian.Uint64(file)
	return alterable{file[8:end], file[end:], headerValue.FindAllSubmatchIndex(file[8:end], -1)}
}

// altered replaces one value of the header and one of the arrays, under a good checksum.
func (a alterable) altered(value uint16, text string, cell uint16, number float64) []byte {
	at := a.values[int(value)%len(a.values)]
	header := slices.Concat(a.header[:at[2]], []byte(text), a.header[at[3]:])
	if text == "" {
		header = a.header
	}
	file := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, a.arrays)
	if cell > 0 {
		binary.LittleEndian.PutUint64(file[8+len(header)+8*int(cell)%len(a.arrays):], math.Float64bits(number))
	}
	return modelfile.Seal(file)
}

// Whatever a file holds under a good checksum, it is refused or it works: it never panics or hangs.
func FuzzUnmarshal(f *testing.F) {
	l := simulatedLog(1, 230, 5, 2)
	var files []alterable
	for _, name := range []string{"auto-exact", "auto-sums", "ridge-iterative", "semi-exact"} {
		files = append(files, newAlterable(oracle.Must(os.ReadFile("testdata/models/v1-"+name+".mercer"))))
	}
	part := oracle.Must(oracle.Must(mercer.Load("testdata/models/v1-ridge-exact.mercer")).Summarize(f.Context(), l.cut(0, 200).source(), mercer.SummarizeOptions{Centres: 8}))
	files = append(files, newAlterable(oracle.Must(oracle.Must(part.Solve(f.Context(), mercer.Resources{})).MarshalBinary())))
	for i, text := range []string{"0", "-1", "1e308", "4611686018427387904", "null", "1e-320", `\"linear\"`, "true", "3", "[]"} {
		f.Add(uint8(i), uint16(37*i), text, uint16(0), 0.0)
		f.Add(uint8(i), uint16(0), "", uint16(301*i+1), []float64{math.NaN(), math.Inf(1), -1e300, 7}[i%4])
	}
	f.Fuzz(func(t *testing.T, file uint8, value uint16, text string, cell uint16, number float64) {
		if model, err := mercer.Unmarshal(files[int(file)%len(files)].altered(value, text, cell, number)); err == nil {
			exercise(t, model, l.cut(200, 210))
		}
	})
}

// exercise calls everything that a model can do. Any call may fail.
func exercise(t *testing.T, model *mercer.Model, l testLog) {
	ctx, run := t.Context(), mercer.RunOptions{Resources: mercer.Resources{Threads: 1}}
	_ = model.Summary().String()
	if p, err := model.Predict(ctx, l.source(), run); err == nil && len(p.Targets[0].Value) != len(l.truth) {
		t.Errorf("%d predictions for %d rows", len(p.Targets[0].Value), len(l.truth))
	}
	_, _ = model.Score(ctx, l.source(), run)
	_, _ = model.Explain(ctx, l.source(), 5, run)
	_, _ = model.Update(ctx, l.source(), mercer.UpdateOptions{Resources: run.Resources})
	if part, err := model.Summarize(ctx, l.source(), mercer.SummarizeOptions{Centres: 8, RunOptions: run}); err == nil {
		_, _ = part.Solve(ctx, run.Resources)
	}
	if stream, err := model.NewStream(mercer.StreamOptions{History: 4, RunOptions: mercer.RunOptions{Continues: true}}); err == nil {
		_, _ = stream.Predict(mercer.Row{Numbers: l.inputs()[0]})
		_ = stream.Label(mercer.Label{Value: 1})
	}
}
