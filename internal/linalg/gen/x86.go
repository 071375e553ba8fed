package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// x86 emits AVX2 or AVX-512 through avo.
type x86 struct {
	*build.Context
	precision
	width avoreg.Spec
}

var x86Registers = []avoreg.Register{
	avoreg.RAX, avoreg.RBX, avoreg.RCX, avoreg.RDX, avoreg.RSI, avoreg.RDI,
	avoreg.R8, avoreg.R9, avoreg.R10, avoreg.R11, avoreg.R12, avoreg.R13, avoreg.R15,
}

func x86Assembly(c *build.Context) ([]byte, error) {
	file, err := c.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
}

// typed picks the form of an instruction for the machine's precision.
func typed[F any](p precision, double, single F) F {
	if p.bytes == 8 {
		return double
	}
	return single
}

func sized(v vec, width avoreg.Spec) operand.Op { return avoreg.Vector.Lookup(avoreg.Index(v), width) }

func (m x86) v(v vec) operand.Op { return sized(v, m.width) }

func (m x86) at(pointer reg, offset int) operand.Mem {
	return operand.Mem{Base: x86Registers[pointer], Disp: offset * m.bytes}
}

func (m x86) begin(name string, s signature) {
	m.Function(name)
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr("func" + s.goSyntax(m.precision))
}

func (m x86) end() {
	m.VZEROUPPER()
	m.RET()
}

func (m x86) arg(dst reg, name string)   { m.Load(m.Param(name), x86Registers[dst]) }
func (m x86) copyReg(dst, src reg)       { m.MOVQ(x86Registers[src], x86Registers[dst]) }
func (m x86) addInt(dst reg, n int)      { m.ADDQ(operand.I32(n), x86Registers[dst]) }
func (m x86) setInt(dst reg, n int)      { m.MOVQ(operand.I32(n), x86Registers[dst]) }
func (m x86) advance(p reg, by int)      { m.addInt(p, by*m.bytes) }
func (m x86) label(name string)          { m.Label(name) }
func (m x86) jump(label string)          { m.JMP(operand.LabelRef(label)) }
func (m x86) prefetch(p reg, offset int) { m.PREFETCHT1(m.at(p, offset)) }

func (m x86) advanceBy(p, by reg) {
	m.LEAQ(m.at(p, 0).Idx(x86Registers[by], uint8(m.bytes)), x86Registers[p])
}

func (m x86) jumpIfBelow(r reg, n int, label string) {
	m.CMPQ(x86Registers[r], operand.I32(n))
	m.JL(operand.LabelRef(label))
}

func (m x86) jumpUnlessBelow(r reg, n int, label string) {
	m.CMPQ(x86Registers[r], operand.I32(n))
	m.JGE(operand.LabelRef(label))
}

func (m x86) splatArg(dst vec, name string) {
	param, err := m.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	typed(m.precision, m.VBROADCASTSD, m.VBROADCASTSS)(param.Addr, m.v(dst))
}

func (m x86) splat(dst vec, p reg, offset int) {
	typed(m.precision, m.VBROADCASTSD, m.VBROADCASTSS)(m.at(p, offset), m.v(dst))
}

func (m x86) load(dst vec, p reg, offset int)  { m.VMOVUPS(m.at(p, offset), m.v(dst)) }
func (m x86) store(src vec, p reg, offset int) { m.VMOVUPS(m.v(src), m.at(p, offset)) }

func (m x86) storeFirst(src vec, p reg) {
	typed(m.precision, m.VMOVSD, m.VMOVSS)(sized(src, avoreg.S128), m.at(p, 0))
}

func (m x86) returnFirst(src vec) {
	m.VZEROUPPER() // the store is an SSE instruction
	m.Store(avoreg.Vector.Lookup(avoreg.Index(src), avoreg.S128), m.ReturnIndex(0))
}

func (m x86) zero(dst vec) { m.VXORPS(m.v(dst), m.v(dst), m.v(dst)) }

func (m x86) binary(op operation, dst, a, b vec) {
	forms := map[operation][2]func(...operand.Op){
		add: {m.VADDPD, m.VADDPS}, sub: {m.VSUBPD, m.VSUBPS},
		mul: {m.VMULPD, m.VMULPS}, div: {m.VDIVPD, m.VDIVPS},
		least: {m.VMINPD, m.VMINPS}, greatest: {m.VMAXPD, m.VMAXPS},
	}[op]
	typed(m.precision, forms[0], forms[1])(m.v(b), m.v(a), m.v(dst))
}

func (m x86) sqrt(dst, src vec) { typed(m.precision, m.VSQRTPD, m.VSQRTPS)(m.v(src), m.v(dst)) }

func (m x86) mulAdd(sum, a, b vec) {
	typed(m.precision, m.VFMADD231PD, m.VFMADD231PS)(m.v(b), m.v(a), m.v(sum))
}

func (m x86) mulSub(sum, a, b vec) {
	typed(m.precision, m.VFNMADD231PD, m.VFNMADD231PS)(m.v(b), m.v(a), m.v(sum))
}

func (m x86) horner(p, x, c vec) {
	typed(m.precision, m.VFMADD213PD, m.VFMADD213PS)(m.v(c), m.v(x), m.v(p))
}

func (m x86) powerOfTwo(v vec, table reg, offset int) {
	const entry vec = 31
	if m.tableBits > 0 {
		m.load(entry, table, offset)
		typed(m.precision, m.VPERMT2PD, m.VPERMT2PS)(m.at(table, offset+1<<m.tableBits/2), m.v(v), m.v(entry))
	}
	typed(m.precision, m.VPSLLQ, m.VPSLLD)(operand.U8(m.mantissaBits-m.tableBits), m.v(v), m.v(v))
	if m.tableBits > 0 {
		m.VXORPS(m.v(entry), m.v(v), m.v(v))
	}
}

func (m x86) sumLanes(v, spare vec) {
	fold := func(width avoreg.Spec) {
		typed(m.precision, m.VADDPD, m.VADDPS)(sized(spare, width), sized(v, width), sized(v, width))
	}
	if m.width == avoreg.S512 {
		m.VEXTRACTF64X4(operand.U8(1), m.v(v), sized(spare, avoreg.S256))
		fold(avoreg.S256)
	}
	m.VEXTRACTF128(operand.U8(1), sized(v, avoreg.S256), sized(spare, avoreg.S128))
	fold(avoreg.S128)
	m.VPERMILPD(operand.U8(1), sized(v, avoreg.S128), sized(spare, avoreg.S128))
	fold(avoreg.S128)
	if m.bytes == 4 {
		m.VMOVSHDUP(sized(v, avoreg.S128), sized(spare, avoreg.S128))
		fold(avoreg.S128)
	}
}
