package mercer

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/note"
	"github.com/mercer/mercer/table"
)

// Arrays makes a table of rows of inputs that lie one after another in x, and of their targets y,
// with NaN for a blank. The columns are named x1, x2, … and y. To predict, pass a nil y.
func Arrays(x []float64, columns int, y []float64) (*table.Table, error) {
	if columns < 1 || len(x) == 0 || len(x)%columns != 0 {
		return nil, note.Fail(note.BadData, "{values} values do not make rows of {columns} columns", len(x), columns)
	}
	return Matrix(mat.NewDense(len(x)/columns, columns, x), y)
}

// Matrix is [Arrays] for a gonum matrix.
func Matrix(x mat.Matrix, y []float64) (*table.Table, error) {
	var fields []table.Field
	dense, ok := x.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(x)
	}
	raw := dense.RawMatrix()
	columns := linalg.Rows[float64]{Data: raw.Data, Count: raw.Rows, Length: raw.Cols, Stride: raw.Stride}.Transposed()
	for j := range columns.Count {
		fields = append(fields, table.Field{Name: fmt.Sprint("x", j+1), Numbers: columns.Row(j)})
	}
	if y != nil {
		fields = append(fields, table.Field{Name: "y", Numbers: y})
	}
	return table.New(fields...)
}
