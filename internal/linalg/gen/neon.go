package main

import (
	"bytes"
	"fmt"
	"slices"
)

// neon emits arm64 assembly as text, since avo has no arm64.
type neon struct {
	out *bytes.Buffer
	precision
	signature signature
}

// The machine keeps an address register and a vector register for itself. The routines that use
// horner, the only method to touch the vector, have no more than 16 of their own.
const (
	neonAddress     = 14
	neonSpare   vec = 31
)

func (m *neon) emit(format string, args ...any) { fmt.Fprintf(m.out, "\t"+format+"\n", args...) }

func (m *neon) v(v vec) string { return fmt.Sprintf("V%d.%s", v, typed(m.precision, "D2", "S4")) }

func (m *neon) scalarMove() string { return typed(m.precision, "FMOVD", "FMOVS") }

// word emits an instruction that Go's assembler has no name for.
func (m *neon) word(name string, opcode uint32, dst, a, b vec) {
	size := typed[uint32](m.precision, 1<<22, 0)
	m.emit("WORD $%#08x // %s %s", opcode|size|uint32(b<<16|a<<5|dst), name, m.v(dst))
}

// offset is where an argument lies in the frame; the empty name gives the end of the arguments.
func (m *neon) offset(name string) int {
	words := slices.Concat(m.signature.pointers, m.signature.ints)
	if i := slices.Index(words, name); i >= 0 {
		return 8 * i
	}
	return 8*len(words) + m.bytes*slices.Index(slices.Concat(m.signature.floats, []string{""}), name)
}

func (m *neon) begin(name string, s signature) {
	m.signature = s
	size := m.offset("")
	if s.returns {
		size += m.bytes
	}
	fmt.Fprintf(m.out, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, s.goSyntax(m.precision), size)
}

func (m *neon) end()                     { m.emit("RET") }
func (m *neon) arg(dst reg, name string) { m.emit("MOVD %s+%d(FP), R%d", name, m.offset(name), dst) }
func (m *neon) copyReg(dst, src reg)     { m.emit("MOVD R%d, R%d", src, dst) }
func (m *neon) addInt(dst reg, n int)    { m.emit("ADD $%d, R%d", n, dst) }
func (m *neon) setInt(dst reg, n int)    { m.emit("MOVD $%d, R%d", n, dst) }
func (m *neon) advance(p reg, by int)    { m.addInt(p, by*m.bytes) }
func (m *neon) advanceBy(p, by reg)      { m.emit("ADD R%d<<%d, R%d", by, typed(m.precision, 3, 2), p) }
func (m *neon) label(name string)        { fmt.Fprintf(m.out, "%s:\n", name) }
func (m *neon) jump(label string)        { m.emit("B %s", label) }
func (m *neon) prefetch(p reg, at int)   { m.emit("PRFM %d(R%d), PLDL2KEEP", at*m.bytes, p) }

func (m *neon) jumpIfBelow(r reg, n int, label string) {
	m.emit("CMP $%d, R%d\n\tBLT %s", n, r, label)
}

func (m *neon) jumpUnlessBelow(r reg, n int, label string) {
	m.emit("CMP $%d, R%d\n\tBGE %s", n, r, label)
}

func (m *neon) splatArg(dst vec, name string) {
	m.emit("%s %s+%d(FP), F%d", m.scalarMove(), name, m.offset(name), dst)
	m.emit("VDUP V%d.%s[0], %s", dst, typed(m.precision, "D", "S"), m.v(dst))
}

func (m *neon) splat(dst vec, p reg, offset int) {
	if offset != 0 {
		m.emit("ADD $%d, R%d, R%d", offset*m.bytes, p, neonAddress)
		p = neonAddress
	}
	m.emit("VLD1R (R%d), [%s]", p, m.v(dst))
}

func (m *neon) load(dst vec, p reg, at int)  { m.emit("FMOVQ %d(R%d), F%d", at*m.bytes, p, dst) }
func (m *neon) store(src vec, p reg, at int) { m.emit("FMOVQ F%d, %d(R%d)", src, at*m.bytes, p) }
func (m *neon) storeFirst(src vec, p reg)    { m.emit("%s F%d, (R%d)", m.scalarMove(), src, p) }
func (m *neon) returnFirst(src vec)          { m.emit("%s F%d, ret+%d(FP)", m.scalarMove(), src, m.offset("")) }
func (m *neon) zero(dst vec)                 { m.emit("VMOVI $0, V%d.B16", dst) }
func (m *neon) sqrt(dst, src vec)            { m.word("FSQRT", 0x6ea1f800, dst, src, 0) }
func (m *neon) mulAdd(sum, a, b vec)         { m.emit("VFMLA %s, %s, %s", m.v(b), m.v(a), m.v(sum)) }
func (m *neon) mulSub(sum, a, b vec)         { m.emit("VFMLS %s, %s, %s", m.v(b), m.v(a), m.v(sum)) }

func (m *neon) powerOfTwo(v vec, _ reg, _ int) { m.emit("VSHL $%d, %s, %[2]s", m.mantissaBits, m.v(v)) }

func (m *neon) binary(op operation, dst, a, b vec) {
	form := map[operation]struct {
		name   string
		opcode uint32
	}{
		add: {"FADD", 0x4e20d400}, sub: {"FSUB", 0x4ea0d400},
		mul: {"FMUL", 0x6e20dc00}, div: {"FDIV", 0x6e20fc00},
		least: {"FMINNM", 0x4ea0c400}, greatest: {"FMAXNM", 0x4e20c400},
	}[op]
	m.word(form.name, form.opcode, dst, a, b)
}

func (m *neon) horner(p, x, c vec) {
	m.emit("VMOV V%d.B16, V%d.B16", c, neonSpare)
	m.mulAdd(neonSpare, p, x)
	m.emit("VMOV V%d.B16, V%d.B16", neonSpare, p)
}

func (m *neon) sumLanes(v, _ vec) {
	for range typed(m.precision, 1, 2) {
		m.word("FADDP", 0x6e20d400, v, v, v)
	}
}
