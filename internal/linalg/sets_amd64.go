//go:build !purego

package linalg

import "golang.org/x/sys/cpu"

func vectorSets() (sets []instructionSet) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, instructionSet{"avx512", &avx512f64, &avx512f32})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, instructionSet{"avx2", &avx2f64, &avx2f32})
	}
	return sets
}
