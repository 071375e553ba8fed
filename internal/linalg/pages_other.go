//go:build !linux

package linalg

func adviseHugePages([]byte) {}
