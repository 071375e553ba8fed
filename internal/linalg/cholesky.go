package linalg

import (
	"errors"
	"math"
	"sync"

	"github.com/mercer/mercer/internal/parallel"
)

// ErrIndefinite reports a matrix that is not positive definite at the working precision.
var ErrIndefinite = errors.New("the matrix is not positive definite")

// Cholesky replaces the lower triangle m of a symmetric matrix A by L, with LLᵀ = A.
//
// If fill is not nil it is called, by several workers at once, to write the columns lo to hi−1 of
// a panel of A just before they are needed, while they will stay in cache.
func Cholesky[T Float](team parallel.Team, m *Matrix[T], fill func(worker, panel, lo, hi int)) error {
	h, side := m.k.height, m.k.blockPanels(m.Panels())
	// Blocks are taken column by column, so each waits only for some that were started before it.
	var blocks []block
	for left := 0; left < m.Panels(); left += side {
		for top := left; top < m.Panels(); top += side {
			blocks = append(blocks, block{top, min(top+side, m.Panels()), left, min(left+side, m.Panels())})
		}
	}
	done := newFrontier(m.Panels())
	err := team.For(len(blocks), func(worker, task int) {
		at := blocks[task]
		if done.failed() {
			return
		}
		for p := at.top; p < at.bottom && fill != nil; p++ {
			fill(worker, p, at.left*h, min(at.right, p+1)*h)
		}
		if !done.wait(at.top, at.left) || !done.wait(at.left, at.left) {
			return
		}
		m.addProducts(at, -1, m, m, 0, at.left*h)
		if at.top == at.left || done.wait(at.left, at.right) {
			done.advance(at.top, at.right, m.eliminate(at, m))
		}
	})
	if err == nil && done.failed() {
		return ErrIndefinite
	}
	return err
}

// eliminate finishes a block of M·L⁻ᵀ from which the columns to its left have been subtracted.
// Where m is l, it factorises the diagonal tiles as it meets them, and reports whether it could.
func (m *Matrix[T]) eliminate(at block, l *Matrix[T]) bool {
	h := m.k.height
	for j := at.left; j < at.right; j++ {
		m.addProducts(block{at.top, at.bottom, j, j + 1}, -1, m, l, at.left*h, j*h)
		for i := at.top; i < at.bottom; i++ {
			if m == l && i == j {
				if !factorTile(l.Panel(j, j*h, (j+1)*h), h, min(h, l.Rows-j*h)) {
					return false
				}
			} else if lo, hi := m.span(i); lo <= j*h && j*h < hi {
				m.k.solveTile(m.pointer(i, j*h), l.pointer(j, j*h), 1)
			}
		}
	}
	return true
}

// factorTile factorises the first n rows of a diagonal tile, and completes it with the identity
// in its padding and zeros above the diagonal.
func factorTile[T Float](tile []T, h, n int) bool {
	for j := range h {
		column := tile[j*h:][:h]
		if j >= n {
			clear(column)
			column[j] = 1
			continue
		}
		for k := range j {
			Axpy(column, -tile[k*h+j], tile[k*h:][:h])
		}
		pivot := float64(column[j])
		if !(pivot > 0) || math.IsInf(pivot, 0) {
			return false
		}
		clear(column[:j])
		clear(column[n:])
		scale := T(1 / math.Sqrt(pivot))
		for i := j; i < n; i++ {
			column[i] *= scale
		}
	}
	return true
}

// A frontier records how many tile columns of each row of blocks are final.
type frontier struct {
	changed *sync.Cond
	columns []int // by the row's first panel
	broken  bool
}

func newFrontier(panels int) *frontier {
	return &frontier{changed: sync.NewCond(new(sync.Mutex)), columns: make([]int, panels)}
}

// wait blocks until a row has that many final columns, and reports whether it ever will.
func (f *frontier) wait(row, columns int) bool {
	f.changed.L.Lock()
	defer f.changed.L.Unlock()
	for f.columns[row] < columns && !f.broken {
		f.changed.Wait()
	}
	return !f.broken
}

func (f *frontier) failed() bool {
	f.changed.L.Lock()
	defer f.changed.L.Unlock()
	return f.broken
}

func (f *frontier) advance(row, columns int, ok bool) {
	f.changed.L.Lock()
	defer f.changed.L.Unlock()
	f.columns[row] = columns
	f.broken = f.broken || !ok
	f.changed.Broadcast()
}
