package main

// Registers are numbered from 0; each machine maps the numbers to its own.
type (
	reg int // an integer or a pointer
	vec int
)

// A machine emits the instructions of one instruction set at one precision.
// Offsets and strides count elements, not bytes.
type machine interface {
	begin(name string, signature signature)
	end()

	arg(dst reg, name string)
	copyReg(dst, src reg)
	addInt(dst reg, n int)
	setInt(dst reg, n int)
	advance(pointer reg, elements int)
	advanceBy(pointer, elements reg)
	label(name string)
	jump(label string)
	jumpIfBelow(r reg, n int, label string)
	jumpUnlessBelow(r reg, n int, label string)
	prefetch(pointer reg, offset int)

	splatArg(dst vec, name string)
	splat(dst vec, pointer reg, offset int)
	load(dst vec, pointer reg, offset int)
	store(src vec, pointer reg, offset int)
	storeFirst(src vec, pointer reg) // the first lane
	returnFirst(src vec)

	zero(dst vec)
	binary(op operation, dst, a, b vec)
	sqrt(dst, src vec)
	mulAdd(sum, a, b vec)  // sum += a·b
	mulSub(sum, a, b vec)  // sum −= a·b
	horner(p, x, c vec)    // p = p·x + c
	sumLanes(v, spare vec) // leaves the sum in the first lane; both registers must be below 16
	// powerOfTwo moves each lane's lowest bits to its exponent field. The lowest tableBits of them go
	// on into the mantissa, and pick the entry of the table that corrects it.
	powerOfTwo(v vec, table reg, offset int)
}

type operation int

const (
	add operation = iota
	sub
	mul
	div
	least
	greatest
)

// A target is a machine with the sizes that suit it.
type target struct {
	machine
	precision
	isa     string
	lanes   int // elements in a vector
	vectors int // vectors in a column of a panel
	strip   int // columns of a tile that the product keeps in registers
	labels  int
}

func (t *target) height() int { return t.lanes * t.vectors }

type precision struct {
	goType       string
	bytes        int
	mantissaBits int
	degree       int // at which the polynomial for 2^f is right to the last bit or so
	tableBits    int // of the exponent's fraction that a table takes, which shortens the polynomial
}

var precisions = []precision{{"float64", 8, 52, 10, 0}, {"float32", 4, 23, 6, 0}}

// tabled returns the precision for AVX-512, where one instruction looks up two vectors of entries.
func (p precision) tabled() precision {
	p.degree, p.tableBits = typed(p, 6, 3), typed(p, 4, 5)
	return p
}

// A signature lists a routine's parameters in the order in which they lie on the stack.
type signature struct {
	pointers, ints, floats []string
	returns                bool
}
