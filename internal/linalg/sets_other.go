//go:build purego || !(amd64 || arm64)

package linalg

func vectorSets() []instructionSet { return nil }
