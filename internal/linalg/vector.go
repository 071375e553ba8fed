package linalg

// sweep is the most elements given to one assembly call, which Go cannot pre-empt.
const sweep = 3 << 14

// vectorPart is how many of the first n elements the next assembly call takes.
func (k *microKernels[T]) vectorPart(n int) int { return min(n&^(k.lanes-1), sweep) }

// Dot returns a·b over the length of a.
func Dot[T Float](a, b []T) (sum T) {
	k, b := micro[T](), b[:len(a)]
	for n := k.vectorPart(len(a)); n > 0; n = k.vectorPart(len(a)) {
		sum += k.dot(&a[0], &b[0], n)
		a, b = a[n:], b[n:]
	}
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// Axpy adds alpha·x to the first len(x) elements of y.
func Axpy[T Float](y []T, alpha T, x []T) {
	k, y := micro[T](), y[:len(x)]
	for n := k.vectorPart(len(x)); n > 0; n = k.vectorPart(len(x)) {
		k.axpy(&y[0], &x[0], n, alpha)
		y, x = y[n:], x[n:]
	}
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Multiply sets dst[i] = a[i]·b[i] over the length of dst, which may be either of the others.
func Multiply[T Float](dst, a, b []T) {
	k, a, b := micro[T](), a[:len(dst)], b[:len(dst)]
	for n := k.vectorPart(len(dst)); n > 0; n = k.vectorPart(len(dst)) {
		k.multiply(&dst[0], &a[0], &b[0], n)
		dst, a, b = dst[n:], a[n:], b[n:]
	}
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Convert copies src into dst at dst's precision.
func Convert[To, From Float](dst []To, src []From) {
	for i, v := range src {
		dst[i] = To(v)
	}
}

// Scale multiplies x by alpha.
func Scale[T Float](x []T, alpha T) {
	k := micro[T]()
	for n := k.vectorPart(len(x)); n > 0; n = k.vectorPart(len(x)) {
		k.scale(&x[0], n, alpha)
		x = x[n:]
	}
	for i := range x {
		x[i] *= alpha
	}
}

// Root replaces whole panels of values by their square roots.
func Root[T Float](x []T) { micro[T]().root(&x[0], len(x)) }
