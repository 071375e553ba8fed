// Package device is the seam between the solvers and what they run on. A device holds matrices and
// points, and does block operations on them; every algorithm above that is written once.
//
// Vectors stay with the caller. They are rows that have room for [linalg.Padded] values, with zeros in
// the padding. All the operands of an operation come from one workspace.
package device

import (
	"fmt"

	"github.com/mercer/mercer/internal/drift"
	"github.com/mercer/mercer/internal/linalg"
	"github.com/mercer/mercer/internal/parallel"
)

// A Device is safe for concurrent use, and gives the same bytes for the same operations.
type Device interface {
	// Name is what a summary calls it.
	Name() string
	Traits() Traits
	Open() Workspace
}

// Traits are what a plan needs to know of a device.
type Traits struct {
	// Memory is the bytes that a plan may count on, or 0 for a device that works in the host's memory.
	Memory float64
	// BlockRows is how many rows should enter a symmetric update at once.
	BlockRows int
	// ExactRows is the most rows at which a factorisation is so quick that nothing else is worth trying.
	ExactRows int
}

// Size words a number of bytes, for a refusal.
func Size(bytes float64) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.1f MiB", bytes/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", bytes/(1<<30))
}

// A Workspace owns all that is made in it, until Close. If the device fails or runs out of memory, the
// next operation that returns an error says so, and so does every later one.
type Workspace interface {
	Single() Algebra[float32]
	Double() Algebra[float64]
	// Err is the first failure, once all operations so far have finished.
	Err() error
	// Close may be called again.
	Close()
}

// At returns a workspace's algebra at a precision.
func At[T linalg.Float](w Workspace) Algebra[T] {
	if double, ok := w.Double().(Algebra[T]); ok {
		return double
	}
	return w.Single().(Algebra[T])
}

// An Algebra makes operands of one precision.
type Algebra[T linalg.Float] interface {
	// Matrix returns a full or lower matrix of zeros.
	Matrix(shape linalg.Shape, rows, cols int) Matrix[T]
	// Points returns the rows x as the kernel sees them.
	Points(team parallel.Team, k *Kernel, x linalg.Rows[float64]) Points[T]
	// Block returns one for so many features, and a drift of so many terms.
	Block(features, terms int) Block[T]
	Derivatives() Derivatives[T]
}

// Points are rows bound to a kernel. K is the kernel's matrix among them, and kⱼ the kernel between
// them and a row xⱼ. Only Fill and Factor store its values.
type Points[T linalg.Float] interface {
	// Fill sets m to the kernel between these points and q's.
	Fill(team parallel.Team, m Matrix[T], q Points[T]) error
	// Factor makes l the Cholesky factor of K + diag(noise), or fails with [linalg.ErrIndefinite].
	Factor(team parallel.Team, l Matrix[T], noise []float64) error
	// Multiply sets each row of dst to K times that row of v.
	Multiply(team parallel.Team, dst, v linalg.Rows[T]) error
	// Predict returns kⱼ·c[r] at [r][j]. A row's result does not depend on the rows beside it.
	Predict(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64]) (linalg.Rows[T], error)
	// Normal returns, for each row r of c, Σⱼ kⱼ·(scale·kⱼ·c[r] + offset).
	Normal(team parallel.Team, c linalg.Rows[T], x linalg.Rows[float64], weigh Weigh[T]) (linalg.Rows[T], error)
}

// Weigh gives row j's part in the sum for the coefficients r. Several goroutines call it at once.
type Weigh[T linalg.Float] func(r, j int) (scale, offset T)

// A Matrix is full, or lower: then it is triangular, or stands for a symmetric matrix.
type Matrix[T linalg.Float] interface {
	Storage[T]
	Arithmetic[T]
	Triangle[T]
}

// Storage is how a matrix's elements are reached.
type Storage[T linalg.Float] interface {
	Size() (rows, cols int)
	// Reshape gives the matrix another size, in the same memory if that suffices, and arbitrary contents.
	Reshape(shape linalg.Shape, rows, cols int)
	// Free gives back its memory before the workspace closes.
	Free()
	// Host returns the elements in the host's memory. They may be a copy, or the matrix's own.
	Host() (*linalg.Matrix[T], error)
	// Load takes the size and the elements of a host's matrix, which it may keep.
	Load(from *linalg.Matrix[T])
	// Set takes the size and the elements of another matrix.
	Set(from Matrix[T])
	// SetRows makes the matrix a copy of some rows of a full one.
	SetRows(from Matrix[T], rows []int)
	// SetColumns makes the matrix a copy of some columns of a full one.
	SetColumns(from Matrix[T], columns []int)
	// Columns returns a view of a full matrix's columns, from the start of a tile on.
	Columns(first, count int) Matrix[T]
	// Principal returns a copy of a lower matrix on some rows and the same columns, which ascend.
	Principal(rows []int) Matrix[float64]
	Diagonal() ([]T, error)
	SetDiagonal(values []T)
}

// Arithmetic is what can be done with any matrix M.
type Arithmetic[T linalg.Float] interface {
	Scale(alpha T)
	// Add adds alpha·A, which has M's shape.
	Add(alpha T, a Matrix[T])
	// AddProduct adds alpha·ABᵀ. For a lower M, a and b are the same.
	AddProduct(team parallel.Team, alpha T, a, b Matrix[T]) error
	// AddTimes adds M·v[r] to each dst[r], for a full M.
	AddTimes(team parallel.Team, dst, v linalg.Rows[T]) error
	// TransposeTimes returns Mᵀ·v[r] for each r, for a full M.
	TransposeTimes(team parallel.Team, v linalg.Rows[T]) (linalg.Rows[T], error)
	// RowDots returns at [r][j] the product of v[r] with the start of M's row rows[j]. The rows ascend.
	RowDots(rows []int, v linalg.Rows[T]) (linalg.Rows[T], error)
	// SubtractSquares takes the squared length of each row of a full M off dst.
	SubtractSquares(team parallel.Team, dst []float64) error
}

// Triangle is what can be done with a Cholesky factor L.
type Triangle[T linalg.Float] interface {
	// Cholesky replaces a symmetric matrix by L, or fails with [linalg.ErrIndefinite].
	Cholesky(team parallel.Team) error
	// Solve replaces each row x by (LLᵀ)⁻¹x.
	Solve(team parallel.Team, x linalg.Rows[T]) error
	// SolveLower replaces each row x by L⁻¹x.
	SolveLower(x linalg.Rows[T]) error
	// SolveUpper replaces each row x by L⁻ᵀx.
	SolveUpper(x linalg.Rows[T]) error
	// SolveRows replaces each row x of a full matrix by L⁻¹x.
	SolveRows(team parallel.Team, b Matrix[T]) error
	// SolveColumns replaces each column x of a full matrix by L⁻¹x. It may reshape scratch.
	SolveColumns(team parallel.Team, b, scratch Matrix[T]) error
	// Invert makes inverse, which may be L, the lower triangle of (LLᵀ)⁻¹ on the given rows and columns,
	// at least within band of its diagonal. The rows ascend. It may reshape scratch.
	Invert(team parallel.Team, inverse, scratch Matrix[T], rows []int, band int) error
	// SolvedTrace returns scale·tr((LLᵀ)⁻¹A), for a symmetric A.
	SolvedTrace(team parallel.Team, scale float64, a Matrix[T]) (float64, error)
}

// A Block holds, as columns, the features of consecutive rows after a drift filter. Each load takes
// the next rows, one for each step, and carries the filter's memory on. Its matrix lasts until the next.
type Block[T linalg.Float] interface {
	// LoadKernel takes as features the kernel between the centres and the rows x.
	LoadKernel(team parallel.Team, steps drift.Steps, centres Points[T], x linalg.Rows[float64]) (Matrix[T], error)
	// LoadRows takes as features the rows of f from first on.
	LoadRows(team parallel.Team, steps drift.Steps, f Matrix[T], first int) (Matrix[T], error)
}

// Derivatives are those of a kernel matrix K by its parameters θ: the logarithms of each term's variance
// and then of its leaves' lengthscales, term by term. They keep their memory from one kernel to the next.
//
// The leaves are Gaussian, Matérn, linear and Laplacian. A linear one is a term by itself. A
// Laplacian's lengthscales have one derivative in common, which is given for the first.
type Derivatives[T linalg.Float] interface {
	// Factor is that of [Points], and sets the kernel and the rows that the other methods speak of.
	// It may remember the rows, so they must not change, and must always come with the same leaves.
	Factor(team parallel.Team, l Matrix[T], k *Kernel, x linalg.Rows[float64], noise []float64) error
	// Directions returns (∂K/∂θ)c for each θ. They last until the next call.
	Directions(team parallel.Team, c []T) (linalg.Rows[T], error)
	// Gradient returns ½ Σᵢⱼ (B − ccᵀ)ᵢⱼ·∂Kᵢⱼ/∂θ for each θ. It comes last, and may overwrite the symmetric B.
	Gradient(team parallel.Team, b Matrix[T], c []T) ([]float64, error)
}
