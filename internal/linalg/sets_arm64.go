//go:build !purego

package linalg

func vectorSets() []instructionSet { return []instructionSet{{"neon", &neonf64, &neonf32}} }
