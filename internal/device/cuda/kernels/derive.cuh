// The derivatives of a kernel matrix, summed along its rows.

// A Sloped is a leaf's value, and what times Δ² (or a·b, for dots) is its derivative by the logarithm of a column's lengthscale.
template <class T> struct Sloped {
  T value, slope;
};

template <class T> __device__ T paired(const Leaf<T> &leaf, T a, T b) { return leaf.pairing == Dots ? a * b : (a - b) * (a - b); }

template <class T> __device__ Sloped<T> sloped(const Leaf<T> &leaf, const Powers &powers, const T *a, const T *b) {
  T s = 0;
  for (int column = leaf.begin; column < leaf.end; column++) s += paired(leaf, a[column], b[column]);
  if (leaf.function == Constant) return {leaf.scale, 0};
  if (leaf.function == Unchanged) return {s, -2};
  Falloff<T> falloff(leaf, powers);
  T rate = leaf.rate * T(Ln2), near = bounded(s, leaf.farthest);
  if (leaf.function == OfSquare) return {falloff(near), 2 * rate * falloff(near)};
  T r = root(near), steepness = rate * leaf.p1 - 2 * leaf.p2 + rate * leaf.p2 * r;
  if (leaf.p1 == 0 && r > 0) steepness = rate / r; // a corner; otherwise p1 is the rate, and cancels this
  return {factorAt(r, leaf.p1, leaf.p2) * falloff(r), s > leaf.farthest ? 0 : steepness * falloff(r)};
}

// derive sets sums[θ][i] to Σⱼ wᵢⱼ·∂Kᵢⱼ/∂θ, where block i takes row i. The parameters are a lengthscale
// for each column of a point, and then a variance for each leaf. With the lower triangle b of a
// symmetric B the weights are (Bᵢⱼ − cᵢcⱼ)/2, and without it cⱼ. The sums must start at 0.
template <class T> __device__ void derive(const Pairs<T> &pairs, const T *b, Index bStride, const T *c, T *sums) {
  __shared__ Powers powers;
  __shared__ Sloped<T> weighted[Threads];
  powers.prepare();
  Index n = pairs.ownCount, i = blockIdx.x;
  const T *a = pairs.own + i * pairs.stride;
  for (Index first = 0; first < n; first += Threads) {
    Index j = min(first + threadIdx.x, n - 1);
    int count = min(n - first, Index(Threads));
    const T *others = pairs.own + first * pairs.stride, *other = pairs.own + j * pairs.stride;
    T weight = b ? (b[min(i, j) * bStride + max(i, j)] - c[i] * c[j]) / 2 : c[j];
    for (int l = 0; l < pairs.leafCount; l++) {
      const Leaf<T> &leaf = pairs.leaves[l];
      Sloped<T> product = {weight, weight};
      for (int factor = leaf.termBegin; factor < leaf.termEnd; factor++) {
        Sloped<T> next = sloped(pairs.leaves[factor], powers, a, other);
        product.value *= next.value;
        product.slope *= factor == l ? next.slope : next.value;
      }
      __syncthreads();
      weighted[threadIdx.x] = product;
      __syncthreads();
      for (int column = leaf.begin + threadIdx.x; column <= leaf.end; column += Threads) {
        T sum = 0;
        if (column == leaf.end) { // it stands for the variance
          for (int k = 0; k < count; k++) sum += weighted[k].value;
          sums[(pairs.stride + l) * n + i] += sum;
          continue;
        }
        for (int k = 0; k < count; k++) sum += weighted[k].slope * paired(leaf, a[column], others[k * pairs.stride + column]);
        sums[column * n + i] += sum;
      }
    }
  }
}
