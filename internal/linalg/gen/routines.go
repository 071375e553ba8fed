package main

import (
	"fmt"
	"strings"
)

// A routine is a micro-kernel, written once for every machine. Its specification is the method of
// the same name in portable.go.
type routine struct {
	name      string
	signature signature
	body      func(*target)
}

func takes(pointers, ints, floats string) signature {
	return signature{pointers: strings.Fields(pointers), ints: strings.Fields(ints), floats: strings.Fields(floats)}
}

func (s signature) returning() signature {
	s.returns = true
	return s
}

var (
	pairing  = takes("dst a x", "dstStride aStride xStride panels strips depth start", "")
	decaying = takes("dst slope constants", "n", "")
)

var routines = []routine{
	{"product", takes("c a b next", "depth", "alpha"), (*target).product},
	{"solveTile", takes("c l", "", "one"), (*target).solveTile},
	{"dots4", pairing, func(t *target) { t.pairs(4, false) }},
	{"dots1", pairing, func(t *target) { t.pairs(1, false) }},
	{"distances3", pairing, func(t *target) { t.pairs(3, true) }},
	{"distances1", pairing, func(t *target) { t.pairs(1, true) }},
	{"columnDots", takes("dst a x", "depth", ""), (*target).columnDots},
	{"decaySquare", decaying, func(t *target) { t.decay(false, false) }},
	{"decayRoot", decaying, func(t *target) { t.decay(true, false) }},
	{"decaySlope", decaying, func(t *target) { t.decay(true, true) }},
	{"dot", takes("a b", "n", "").returning(), (*target).dot},
	{"axpy", takes("y x", "n", "alpha"), (*target).axpy},
	{"scale", takes("x", "n", "alpha"), (*target).scale},
	{"multiply", takes("dst a b", "n", ""), (*target).multiply},
	{"root", takes("x", "n", ""), (*target).root},
}

func (t *target) newLabel() string {
	t.labels++
	return fmt.Sprint("l", t.labels)
}

// loop repeats body while count is at least step, taking step off it each time.
func (t *target) loop(count reg, step int, body func()) {
	again, done := t.newLabel(), t.newLabel()
	t.jumpIfBelow(count, step, done)
	t.label(again)
	body()
	t.addInt(count, -step)
	t.jumpUnlessBelow(count, step, again)
	t.label(done)
}

// sweep runs body over n elements, six vectors at a time and then one, advancing the pointers.
func (t *target) sweep(n reg, pointers []reg, body func(vectors int)) {
	for _, vectors := range []int{6, 1} {
		t.loop(n, vectors*t.lanes, func() {
			body(vectors)
			for _, p := range pointers {
				t.advance(p, vectors*t.lanes)
			}
		})
	}
}

// args loads the named arguments into the first registers.
func (t *target) args(names ...string) {
	for r, name := range names {
		t.arg(reg(r), name)
	}
}

// A block is a panel's height by a few columns of sums, held in the first vector registers.
// After them come a column of the panel, a broadcast value and spare registers.
type block struct {
	*target
	columns int
}

func (b block) sum(i, j int) vec { return vec(j*b.vectors + i) }
func (b block) column(i int) vec { return b.sum(i, b.columns) }
func (b block) broadcast() vec   { return b.column(b.vectors) }
func (b block) spare(i int) vec  { return b.broadcast() + 1 + vec(i%3) }

// each visits every sum with its offset in a tile.
func (b block) each(visit func(sum vec, offset int)) {
	for v := range b.columns * b.vectors {
		visit(vec(v), v*b.lanes)
	}
}

// outer combines the panel's column at a[offset] with one broadcast value for each column of sums.
func (b block) outer(a reg, offset int, value func(j int) (reg, int), combine func(sum, column, value vec)) {
	for i := range b.vectors {
		b.load(b.column(i), a, offset+i*b.lanes)
	}
	for j := range b.columns {
		pointer, at := value(j)
		b.splat(b.broadcast(), pointer, at)
		for i := range b.vectors {
			combine(b.sum(i, j), b.column(i), b.broadcast())
		}
	}
}

// accumulate runs outer over depth columns of two panels, calling between once in four columns.
func (b block) accumulate(left, right, depth reg, combine func(sum, column, value vec), between func()) {
	for _, steps := range []int{4, 1} {
		b.loop(depth, steps, func() {
			for k := range steps {
				at := k * b.height()
				b.outer(left, at, func(j int) (reg, int) { return right, at + j }, combine)
			}
			if steps == 4 {
				between()
			}
			b.advance(left, steps*b.height())
			b.advance(right, steps*b.height())
		})
	}
}

func (t *target) product() {
	const c, b, next, left, right, depth, strips reg = 0, 1, 2, 3, 4, 5, 6
	t.args("c", "b", "next")
	sums, line := block{t, t.strip}, 64/t.bytes
	t.setInt(strips, t.height()/t.strip)
	t.loop(strips, 1, func() {
		t.arg(left, "a")
		t.arg(depth, "depth")
		t.copyReg(right, b)
		for at := 0; at < t.strip*t.height(); at += line {
			t.prefetch(c, at)
		}
		sums.each(func(sum vec, _ int) { t.zero(sum) })
		// At this pace one call fetches as much of next as it reads of a.
		sums.accumulate(left, right, depth, t.mulAdd, func() {
			for at := 0; at < 4*t.strip; at += line {
				t.prefetch(next, at)
			}
			t.advance(next, 4*t.strip)
		})
		t.splatArg(sums.broadcast(), "alpha")
		sums.each(func(sum vec, at int) {
			t.load(sums.column(0), c, at)
			t.mulAdd(sums.column(0), sum, sums.broadcast())
			t.store(sums.column(0), c, at)
		})
		t.advance(c, t.strip*t.height())
		t.advance(b, t.strip)
	})
}

func (t *target) solveTile() {
	const c, l, left, right, depth, solved, strips reg = 0, 1, 2, 3, 4, 5, 6
	t.args("c", "l")
	sums := block{t, 4}
	t.setInt(solved, 0)
	t.setInt(strips, t.height()/sums.columns)
	t.loop(strips, 1, func() {
		t.arg(left, "c")
		t.copyReg(right, l)
		t.copyReg(depth, solved)
		sums.each(func(sum vec, at int) { t.load(sum, c, at) })
		sums.accumulate(left, right, depth, t.mulSub, func() {})
		// right has arrived at the strip's own small triangle.
		one, value := sums.column(0), sums.broadcast()
		t.splatArg(one, "one")
		for j := range sums.columns {
			t.splat(value, right, j*t.height()+j)
			t.binary(div, value, one, value)
			for i := range t.vectors {
				t.binary(mul, sums.sum(i, j), sums.sum(i, j), value)
			}
			for later := j + 1; later < sums.columns; later++ {
				t.splat(value, right, j*t.height()+later)
				for i := range t.vectors {
					t.mulSub(sums.sum(i, later), sums.sum(i, j), value)
				}
			}
		}
		sums.each(func(sum vec, at int) { t.store(sum, c, at) })
		t.advance(c, sums.columns*t.height())
		t.advance(l, sums.columns)
		t.addInt(solved, sums.columns)
	})
}

// pairs emits the products or squared distances of the rows of panels with strips of plain rows.
func (t *target) pairs(rows int, distance bool) {
	const dst, x, strips, out, panel, panels, left, depth, stride, firstRow reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	t.args("dst", "x", "strips")
	sums := block{t, rows}
	combine := t.mulAdd
	if distance {
		combine = func(sum, column, value vec) {
			difference := sums.spare(int(sum))
			t.binary(sub, difference, column, value)
			t.mulAdd(sum, difference, difference)
		}
	}
	inMemory := func(transfer func(vec, reg, int)) {
		t.copyReg(left, out)
		t.arg(stride, "dstStride")
		for j := range rows {
			for i := range t.vectors {
				transfer(sums.sum(i, j), left, i*t.lanes)
			}
			t.advanceBy(left, stride)
		}
	}
	take := func(steps int, combine func(sum, column, value vec)) {
		for k := range steps {
			sums.outer(left, k*t.height(), func(j int) (reg, int) { return firstRow + reg(j), k }, combine)
		}
		t.advance(left, steps*t.height())
		for j := range rows {
			t.advance(firstRow+reg(j), steps)
		}
	}
	t.loop(strips, 1, func() {
		t.copyReg(out, dst)
		t.arg(panel, "a")
		t.arg(panels, "panels")
		t.loop(panels, 1, func() {
			fresh, ready := t.newLabel(), t.newLabel()
			t.arg(depth, "start")
			t.jumpIfBelow(depth, 1, fresh)
			inMemory(t.load)
			t.jump(ready)
			t.label(fresh)
			sums.each(func(sum vec, _ int) { t.zero(sum) })
			t.label(ready)

			t.arg(stride, "xStride")
			t.copyReg(firstRow, x)
			for row := firstRow + 1; row < firstRow+reg(rows); row++ {
				t.copyReg(row, row-1)
				t.advanceBy(row, stride)
			}
			t.copyReg(left, panel)
			if !distance {
				plain := t.newLabel()
				t.arg(depth, "start")
				t.jumpUnlessBelow(depth, 0, plain)
				take(1, func(sum, column, value vec) { t.binary(add, sum, column, value) })
				t.label(plain)
			}
			t.arg(depth, "depth")
			for _, steps := range []int{2, 1} {
				t.loop(depth, steps, func() { take(steps, combine) })
			}
			inMemory(t.store)
			t.advance(out, t.height())
			t.arg(stride, "aStride")
			t.advanceBy(panel, stride)
		})
		t.arg(stride, "dstStride")
		t.arg(depth, "xStride")
		for range rows {
			t.advanceBy(dst, stride)
			t.advanceBy(x, depth)
		}
	})
}

func (t *target) columnDots() {
	const dst, a, x, depth reg = 0, 1, 2, 3
	const sum, value, firstX vec = 0, 1, 2
	t.args("dst", "a", "x", "depth")
	for i := range t.vectors {
		t.load(firstX+vec(i), x, i*t.lanes)
	}
	t.loop(depth, 1, func() {
		t.zero(sum)
		for i := range t.vectors {
			t.load(value, a, i*t.lanes)
			t.mulAdd(sum, value, firstX+vec(i))
		}
		t.sumLanes(sum, value)
		t.splat(value, dst, 0)
		t.binary(add, sum, sum, value)
		t.storeFirst(sum, dst)
		t.advance(a, t.height())
		t.advance(dst, 1)
	})
}

// Places in the constants of a decay, as in linalg's decay.go.
const (
	capAt = iota
	rateAt
	magicAt
	factorAt
	seriesAt = factorAt + 3
	tableAt  = 32
)

// decay splits rate·s into a multiple of 2^−tableBits and a rest f, and takes 2^f from a polynomial.
// Six polynomials at once hide the latency; to leave them registers, the rest waits in memory.
func (t *target) decay(root, withSlope bool) {
	const dst, slope, constants, n reg = 0, 1, 2, 3
	const s, whole, c, rate vec = 12, 13, 14, 15
	t.args("dst", "slope", "constants", "n")
	fraction := func(i int) vec { return vec(i) }
	series := func(i int) vec { return vec(6 + i) }
	t.splat(rate, constants, rateAt)
	t.sweep(n, []reg{dst, slope}, func(vectors int) {
		for i := range vectors {
			at, factor := i*t.lanes, series(i)
			t.load(s, dst, at)
			t.splat(c, constants, capAt)
			t.binary(least, s, s, c)
			if root {
				t.zero(c)
				t.binary(greatest, s, s, c)
				t.sqrt(s, s)
			}
			t.splat(c, constants, magicAt)
			t.splat(whole, constants, magicAt)
			t.mulAdd(whole, s, rate)
			t.binary(sub, fraction(i), c, whole)
			t.mulAdd(fraction(i), s, rate)
			t.powerOfTwo(whole, constants, tableAt)
			if !root {
				t.store(whole, dst, at)
				continue
			}
			t.splat(factor, constants, factorAt+2)
			for power := 1; power >= 0; power-- {
				t.splat(c, constants, factorAt+power)
				t.horner(factor, s, c)
			}
			if withSlope {
				t.store(whole, slope, at)
			} else {
				t.binary(mul, factor, factor, whole)
			}
			t.store(factor, dst, at)
		}
		for i := range vectors {
			t.splat(series(i), constants, seriesAt+t.degree)
		}
		for power := t.degree - 1; power >= 0; power-- {
			t.splat(c, constants, seriesAt+power)
			for i := range vectors {
				t.horner(series(i), fraction(i), c)
			}
		}
		for i := range vectors {
			scale := func(pointer reg) {
				t.load(s, pointer, i*t.lanes)
				t.binary(mul, series(i), series(i), s)
				t.store(series(i), pointer, i*t.lanes)
			}
			if withSlope {
				scale(slope)
			}
			scale(dst)
		}
	})
}

func (t *target) dot() {
	const a, b, n reg = 0, 1, 2
	const left, right vec = 6, 7
	t.args("a", "b", "n")
	for sum := range left {
		t.zero(sum)
	}
	t.sweep(n, []reg{a, b}, func(vectors int) {
		for i := range vectors {
			t.load(left, a, i*t.lanes)
			t.load(right, b, i*t.lanes)
			t.mulAdd(vec(i), left, right)
		}
	})
	for _, pair := range [][2]vec{{0, 3}, {1, 4}, {2, 5}, {0, 1}, {0, 2}} {
		t.binary(add, pair[0], pair[0], pair[1])
	}
	t.sumLanes(0, 1)
	t.returnFirst(0)
}

func (t *target) axpy() {
	const y, x, n reg = 0, 1, 2
	const alpha, sum, value vec = 0, 1, 2
	t.args("y", "x", "n")
	t.splatArg(alpha, "alpha")
	t.sweep(n, []reg{y, x}, func(vectors int) {
		for i := range vectors {
			t.load(sum, y, i*t.lanes)
			t.load(value, x, i*t.lanes)
			t.mulAdd(sum, value, alpha)
			t.store(sum, y, i*t.lanes)
		}
	})
}

func (t *target) scale() {
	const x, n reg = 0, 1
	const alpha, value vec = 0, 1
	t.args("x", "n")
	t.splatArg(alpha, "alpha")
	t.sweep(n, []reg{x}, func(vectors int) {
		for i := range vectors {
			t.load(value, x, i*t.lanes)
			t.binary(mul, value, value, alpha)
			t.store(value, x, i*t.lanes)
		}
	})
}

func (t *target) multiply() {
	const dst, a, b, n reg = 0, 1, 2, 3
	const left, right vec = 0, 1
	t.args("dst", "a", "b", "n")
	t.sweep(n, []reg{dst, a, b}, func(vectors int) {
		for i := range vectors {
			t.load(left, a, i*t.lanes)
			t.load(right, b, i*t.lanes)
			t.binary(mul, left, left, right)
			t.store(left, dst, i*t.lanes)
		}
	})
}

func (t *target) root() {
	const x, n reg = 0, 1
	const value vec = 0
	t.args("x", "n")
	t.sweep(n, []reg{x}, func(vectors int) {
		for i := range vectors {
			t.load(value, x, i*t.lanes)
			t.sqrt(value, value)
			t.store(value, x, i*t.lanes)
		}
	})
}
