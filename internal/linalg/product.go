package linalg

import (
	"unsafe"

	"github.com/mercer/mercer/internal/parallel"
)

// Sizes in bytes, to suit the caches. Two panels' runs stay in the first level, and a block of the
// result with a run of each of its panels in the second.
const (
	runBytes   = 12 << 10
	blockBytes = 1536
)

// run is how many columns one micro-kernel call sums over.
func (k *microKernels[T]) run() int {
	return max(128, runBytes/(k.height*int(unsafe.Sizeof(T(0)))))
}

// blockPanels is the side, in tiles, of the blocks that are handed to workers. Small matrices get
// small blocks, so that there are enough to share.
func (k *microKernels[T]) blockPanels(panels int) int {
	return max(2, min(panels/8, blockBytes/(k.height*int(unsafe.Sizeof(T(0))))))
}

// A block is the tiles of panels top to bottom−1 and tile columns left to right−1.
type block struct{ top, bottom, left, right int }

// Product adds alpha·ABᵀ to the tiles that c stores, so a lower c with a = b is the symmetric
// update. A triangular factor must have zeros in the other half of its diagonal tiles.
func Product[T Float](team parallel.Team, c *Matrix[T], alpha T, a, b *Matrix[T]) error {
	return productWithin(team, c, alpha, a, b, c.Rows)
}

// productWithin is Product, but may skip what lies more than band off the diagonal.
func productWithin[T Float](team parallel.Team, c *Matrix[T], alpha T, a, b *Matrix[T], band int) error {
	side := c.k.blockPanels(max(c.Panels(), c.tilesAcross()))
	down, across := (c.Panels()+side-1)/side, (c.tilesAcross()+side-1)/side
	return team.For(down*across, func(_, task int) {
		top, left := task/across*side, task%across*side
		if (top-left-side)*c.k.height < band {
			c.addProducts(block{top, min(top+side, c.Panels()), left, min(left+side, c.tilesAcross())}, alpha, a, b, 0, min(a.Cols, b.Cols))
		}
	})
}

// addProducts adds alpha·ABᵀ, summed over the columns from to to−1, to a block of m.
func (m *Matrix[T]) addProducts(at block, alpha T, a, b *Matrix[T], from, to int) {
	h, run := m.k.height, m.k.run()
	for lo := from; lo < to; lo += run {
		hi := min(lo+run, to)
		for j := at.left; j < at.right; j++ {
			bLo, bHi := b.span(j)
			for i := at.top; i < at.bottom; i++ {
				cLo, cHi := m.span(i)
				aLo, aHi := a.span(i)
				first, end := max(lo, aLo, bLo), min(hi, aHi, bHi)
				if first >= end || j*h < cLo || j*h >= cHi {
					continue
				}
				// Each run is fetched from memory once, by a call shortly before its first use.
				next := b.pointer(j, first)
				switch {
				case i == at.top && j+1 < at.right:
					next = b.upcoming(j+1, lo)
				case i == at.top:
					next = b.upcoming(at.left, hi)
				case i == at.top+1:
					next = a.upcoming(min(at.top+j-at.left, at.bottom-1), hi)
				}
				m.k.product(m.pointer(i, j*h), a.pointer(i, first), b.pointer(j, first), next, end-first, alpha)
			}
		}
	}
}

// upcoming is pointer for a place that is only prefetched and may lie outside the matrix.
func (m *Matrix[T]) upcoming(p, col int) *T {
	return &m.data[min(max(m.start[p]+col*m.k.height, 0), len(m.data)-1)]
}

// Products returns a·bᵀ as plain rows.
func Products[T Float](team parallel.Team, a, b *Matrix[T]) (Rows[T], error) {
	c := New[T](Full, a.Rows, b.Rows)
	err := Product(team, c, 1, a, b)
	products := NewRows[T](a.Rows, b.Rows)
	for i := range a.Rows {
		c.Row(products.Row(i), i, 0)
	}
	return products, err
}
