package kernel

import "sync"

// A Func is a kernel of your own. It must be positive definite and safe for concurrent use.
type Func interface {
	// Fill sets dst[i] to the kernel's value at x and rows[i·len(x) : (i+1)·len(x)].
	Fill(dst, x, rows []float64)
}

var registry sync.Map

// Register gives a kernel the name under which [Named] finds it and a model saves it. A program
// that loads such a model must register the same kernel first.
func Register(name string, f Func) { registry.Store(name, f) }

// Named is a registered kernel. Its Func gets the columns in the order of [Kernel.On], or else in
// the order of their names as text, in which x10 comes before x2.
func Named(name string) Kernel { return Kernel{Kind: KindNamed, Name: name} }

// Func returns what computes a named kernel, and nil for any other.
func (k Kernel) Func() Func {
	if found, ok := registry.Load(k.Name); ok && k.Kind == KindNamed {
		f, _ := found.(Func)
		return f
	}
	return nil
}
