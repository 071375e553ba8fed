// What is done to a matrix element by element. Matrices lie column after column.

// A View is view of elements.go: element (i, j) is at[i·down + j·across].
template <class T> struct View {
  T *at;
  Index down, across;

  __device__ T &operator()(Index i, Index j) const { return at[i * down + j * across]; }
};

// Blending is blending of elements.go. An absent list is 0, 1, 2 and so on.
template <class To, class From> struct Blending {
  View<To> dst;
  double keep, alpha;
  View<From> src;
  const Index *rows, *columns;
  Index height, width, isLower;
};

// blend sets dst[i, j] to keep·dst[i, j] + alpha·src[rows[i], columns[j]].
template <class To, class From> __device__ void blend(const Blending<To, From> &b) {
  Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x, end = b.isLower ? i + 1 : b.width;
  if (i >= b.height) return;
  for (Index j = Index(blockIdx.y) * blockDim.y + threadIdx.y; j < end; j += Index(gridDim.y) * blockDim.y) {
    To added = To(b.alpha) * To(b.src(b.rows ? b.rows[i] : i, b.columns ? b.columns[j] : j));
    b.dst(i, j) = b.keep == 0 ? added : fma(To(b.keep), b.dst(i, j), added);
  }
}

// units sets m[rows[j], j] to 1.
template <class T> __device__ void units(View<T> m, const Index *rows, Index count) {
  Index j = Index(blockIdx.x) * blockDim.x + threadIdx.x;
  if (j < count) m(rows[j], j) = 1;
}

// squares sets sums[i] to the squared length of row i.
template <class T> __device__ void squares(View<T> m, Index height, Index width, double *sums) {
  Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= height) return;
  double sum = 0;
  for (Index j = 0; j < width; j++) sum += m(i, j) * m(i, j);
  sums[i] = sum;
}

constexpr int MostTerms = 4;

// Step is step of block.go. Terms that are not in use have no gain.
template <class T> struct Step {
  Index slot; // of its series in the memory
  T scale, unused, fade[MostTerms], gain[MostTerms];
};

// whiten is drift.Whiten, with a thread for each row of m and a step for each column. The memory has,
// for each slot and term, a value for each row. Without it the steps only scale, and blocks may share them.
template <class T> __device__ void whiten(View<T> m, Index height, const Step<T> *__restrict__ steps, Index count, Index span, T *memory, Index terms) {
  constexpr int Batch = 8; // reads that are in flight at once
  Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x, slot = -1;
  if (i >= height) return;
  T state[MostTerms] = {};
  auto turnTo = [&](Index next) {
#pragma unroll
    for (int k = 0; k < MostTerms; k++) {
      if (k < terms && slot >= 0) memory[(slot * terms + k) * height + i] = state[k];
      if (k < terms && next >= 0) state[k] = memory[(next * terms + k) * height + i];
    }
    slot = next;
  };
  Index end = min(count, (blockIdx.y + 1) * span);
  for (Index first = blockIdx.y * span; first < end; first += Batch) {
    T values[Batch];
#pragma unroll
    for (int b = 0; b < Batch; b++) values[b] = first + b < end ? m(i, first + b) : 0;
#pragma unroll
    for (int b = 0; b < Batch; b++) {
      if (first + b >= end) break;
      const Step<T> &step = steps[first + b];
      if (step.slot != slot) turnTo(step.slot);
#pragma unroll
      for (int k = 0; k < MostTerms; k++) {
        state[k] *= step.fade[k];
        values[b] -= state[k];
      }
#pragma unroll
      for (int k = 0; k < MostTerms; k++) state[k] += step.gain[k] * values[b];
      m(i, first + b) = values[b] * step.scale;
    }
  }
  turnTo(-1);
}
