// Package knob reads experimental settings.
package knob

import (
	"os"
	"strconv"
)

// Get returns a setting.
func Get(name string, otherwise float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return otherwise
}

// On reports a switch.
func On(name string, otherwise float64) bool { return Get(name, otherwise) != 0 }
