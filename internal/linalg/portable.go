package linalg

import (
	"math"
	"unsafe"
)

// portable holds the plain Go twin of every assembly routine: its specification, its fallback and
// its test oracle. Panels have h rows.
type portable[T Float] struct{ h int }

func portableKernels[T Float](lanes, height int) *microKernels[T] {
	p := portable[T]{height}
	return &microKernels[T]{
		lanes: lanes, height: height,
		product: p.product, solveTile: p.solveTile, columnDots: p.columnDots,
		dots4: p.pairs(4, false), dots1: p.pairs(1, false), distances3: p.pairs(3, true), distances1: p.pairs(1, true),
		decaySquare: p.decaySquare, decayRoot: p.decayRoot, decaySlope: p.decaySlope,
		dot: p.dot, axpy: p.axpy, scale: p.scale, multiply: p.multiply, root: p.root,
	}
}

// product adds alpha·ABᵀ to the tile c, for panels a and b of depth columns. Assembly also
// prefetches next.
func (p portable[T]) product(c, a, b, _ *T, depth int, alpha T) {
	h := p.h
	cs, as, bs := unsafe.Slice(c, h*h), unsafe.Slice(a, h*depth), unsafe.Slice(b, h*depth)
	for j := range h {
		for i := 0; i < h; i += 4 {
			var sum [4]T
			for at := 0; at < len(as); at += h {
				column, value := (*[4]T)(as[at+i:]), bs[at+j]
				sum = [4]T{sum[0] + column[0]*value, sum[1] + column[1]*value, sum[2] + column[2]*value, sum[3] + column[3]*value}
			}
			for r, s := range sum {
				cs[j*h+i+r] += alpha * s
			}
		}
	}
}

// solveTile replaces the tile c by C·L⁻ᵀ, reading only the lower triangle of the tile l.
func (p portable[T]) solveTile(c, l *T, one T) {
	h := p.h
	cs, ls := unsafe.Slice(c, h*h), unsafe.Slice(l, h*h)
	for j := range h {
		for k := range j {
			p.axpy(&cs[j*h], &cs[k*h], h, -ls[k*h+j])
		}
		for i := range h {
			cs[j*h+i] *= one / ls[j*h+j]
		}
	}
}

// pairs returns the routine that takes strips·rows plain rows x, and for each row i of the panels
// a sets dst[j·dstStride+i] to aᵢ·xⱼ, or ‖aᵢ − xⱼ‖² with distance. That is added to its start.
func (p portable[T]) pairs(rows int, distance bool) pairing[T] {
	return func(dst, a, x *T, dstStride, aStride, xStride, panels, strips, depth, start int) {
		h, last := p.h, strips*rows-1
		if start == fromFirstColumns {
			depth++
		}
		ds, as, xs := unsafe.Slice(dst, last*dstStride+panels*h), unsafe.Slice(a, (panels-1)*aStride+depth*h), unsafe.Slice(x, last*xStride+depth)
		for j := range last + 1 {
			for panel := range panels {
				sums := ds[j*dstStride+panel*h:][:h]
				if start != fromDst {
					clear(sums)
				}
				for k, value := range xs[j*xStride:][:depth] {
					for i, v := range as[panel*aStride+k*h:][:h] {
						switch {
						case distance:
							sums[i] += (v - value) * (v - value)
						case k == 0 && start == fromFirstColumns:
							sums[i] = v + value
						default:
							sums[i] += v * value
						}
					}
				}
			}
		}
	}
}

// columnDots adds Aᵀx to dst, for a panel a of depth columns.
func (p portable[T]) columnDots(dst, a, x *T, depth int) {
	ds, as := unsafe.Slice(dst, depth), unsafe.Slice(a, p.h*depth)
	for k := range ds {
		ds[k] += p.dot(&as[k*p.h], x, p.h)
	}
}

// decayAt returns the two factors of a decay at a squared distance; see NewDecay.
func decayAt[T Float](square T, constants *T, root bool) (polynomial, exponential T) {
	c := unsafe.Slice(constants, seriesAt+1)
	s := min(square, c[capAt])
	if root {
		s = T(math.Sqrt(float64(max(s, 0))))
	}
	return c[factorAt] + s*(c[factorAt+1]+s*c[factorAt+2]), c[seriesAt] * T(math.Exp2(float64(c[rateAt])*float64(s)))
}

// decaySquare replaces n squared distances by the exponential in them.
func (portable[T]) decaySquare(dst, _, constants *T, n int) {
	values := unsafe.Slice(dst, n)
	for i, square := range values {
		_, values[i] = decayAt(square, constants, false)
	}
}

// decayRoot replaces n squared distances by the polynomial times the exponential in their roots.
func (portable[T]) decayRoot(dst, _, constants *T, n int) {
	values := unsafe.Slice(dst, n)
	for i, square := range values {
		polynomial, exponential := decayAt(square, constants, true)
		values[i] = polynomial * exponential
	}
}

// decaySlope is decayRoot, and leaves the exponential alone in slope.
func (portable[T]) decaySlope(dst, slope, constants *T, n int) {
	values, slopes := unsafe.Slice(dst, n), unsafe.Slice(slope, n)
	for i, square := range values {
		polynomial, exponential := decayAt(square, constants, true)
		values[i], slopes[i] = polynomial*exponential, exponential
	}
}

// dot returns a·b.
func (portable[T]) dot(a, b *T, n int) (sum T) {
	bs := unsafe.Slice(b, n)
	for i, v := range unsafe.Slice(a, n) {
		sum += v * bs[i]
	}
	return sum
}

// axpy adds alpha·x to y.
func (portable[T]) axpy(y, x *T, n int, alpha T) {
	ys := unsafe.Slice(y, n)
	for i, v := range unsafe.Slice(x, n) {
		ys[i] += alpha * v
	}
}

// scale multiplies x by alpha.
func (portable[T]) scale(x *T, n int, alpha T) {
	xs := unsafe.Slice(x, n)
	for i := range xs {
		xs[i] *= alpha
	}
}

// multiply sets dst to the element-wise product of a and b.
func (portable[T]) multiply(dst, a, b *T, n int) {
	ds, bs := unsafe.Slice(dst, n), unsafe.Slice(b, n)
	for i, v := range unsafe.Slice(a, n) {
		ds[i] = v * bs[i]
	}
}

// root replaces x by its square roots.
func (portable[T]) root(x *T, n int) {
	xs := unsafe.Slice(x, n)
	for i, v := range xs {
		xs[i] = T(math.Sqrt(float64(v)))
	}
}
