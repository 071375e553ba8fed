// The kernel between two lists of points, in tiles that never leave the registers.
//
// A block takes 128 of the own points, and walks through a segment of the others, 32 at a time. A
// thread has 4 own points by 8 others. Coordinates pass through shared memory in windows of columns.

constexpr int Threads = 128, OwnTile = 128, OtherTile = 32, OwnEach = 4, OtherEach = 8;

// Pairs is pairs of points.go. Points lie one after another.
template <class T> struct Pairs {
  const T *own;
  Index ownCount;
  const T *other;
  Index otherCount;
  Index stride, segment;
  const Leaf<T> *leaves;
  Index leafCount;
};

#define FOR_TILE _Pragma("unroll") for (int i = 0; i < OwnEach; i++) _Pragma("unroll") for (int j = 0; j < OtherEach; j++)

template <class T> struct Tile {
  T at[OwnEach][OtherEach];
};

// A Sweep is a thread's part in its block's walk. One that is not General takes no products of leaves and no circles.
template <class T, bool General> struct Sweep {
  static constexpr int Lanes = 16 / sizeof(T), Window = 128 / sizeof(T);

  struct alignas(16) Vector {
    T at[Lanes];
  };

  struct Shared {
    // The padding spreads a point's columns over the banks.
    alignas(16) T own[Window][OwnTile + Lanes], other[Window][OtherTile + Lanes];
    Powers powers;
  };

  const Pairs<T> &pairs;
  Shared &shared;
  int ownPlace, otherPlace; // of the thread's first points in the tiles
  int ownWindow = -1, otherWindow = -1;
  Index ownFirst, otherFirst;

  // Neighbouring lanes share an own point, and those two apart an other, which halves the reads.
  __device__ Sweep(const Pairs<T> &pairs, Shared &shared) : pairs(pairs), shared(shared), ownFirst(Index(blockIdx.x) * OwnTile) {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    ownPlace = warp * 32 + (lane >> 1 & 7) * Lanes;
    otherPlace = ((lane & 1) | (lane >> 4 << 1)) * Lanes;
    shared.powers.prepare();
  }

  __device__ int ownAt(int i) const { return ownPlace + i / Lanes * 8 * Lanes + i % Lanes; }
  __device__ int otherAt(int j) const { return otherPlace + j / Lanes * 4 * Lanes + j % Lanes; }
  __device__ Index own(int i) const { return ownFirst + ownAt(i); }
  __device__ Index other(int j) const { return otherFirst + otherAt(j); }

  // total adds up the four lanes that have the same own points.
  __device__ static T total(T sum) {
    sum += __shfl_xor_sync(~0u, sum, 1);
    return sum + __shfl_xor_sync(~0u, sum, 16);
  }
  __device__ bool leads() const { return otherPlace == 0; }

  // fetch repeats the last point where the list ends.
  template <int Count>
  __device__ void fetch(T (&tile)[Window][Count + Lanes], const T *points, Index first, Index count, int window) {
    int column = threadIdx.x % Window, stride = pairs.stride, last = min(count - first, Index(Count)) - 1;
    if (window + column >= stride) return;
    points += first * stride + window + column;
#pragma unroll 4
    for (int k = 0; k < Count * Window / Threads; k++) {
      int point = threadIdx.x / Window + k * (Threads / Window);
      tile[column][point] = __ldg(points + min(point, last) * stride);
    }
  }

  // reach brings in the window that has a column, and returns where that window starts.
  __device__ int reach(int column) {
    int window = column & -Window;
    if (window != otherWindow) {
      __syncthreads();
      if (window != ownWindow) fetch<OwnTile>(shared.own, pairs.own, ownFirst, pairs.ownCount, window);
      fetch<OtherTile>(shared.other, pairs.other, otherFirst, pairs.otherCount, window);
      ownWindow = otherWindow = window;
      __syncthreads();
    }
    return window;
  }

  // columns sets each value to step(value, a, b), for the coordinates a and b in each column.
  template <int Unroll, class Step> __device__ void columns(Tile<T> &values, int begin, int end, Step step) {
    while (begin < end) {
      int window = reach(begin), stop = min(end - window, Window);
#pragma unroll Unroll
      for (int column = begin - window; column < stop; column++) {
        Vector a[OwnEach / Lanes], b[OtherEach / Lanes];
#pragma unroll
        for (int i = 0; i < OwnEach; i += Lanes) a[i / Lanes] = *reinterpret_cast<Vector *>(&shared.own[column][ownAt(i)]);
#pragma unroll
        for (int j = 0; j < OtherEach; j += Lanes) b[j / Lanes] = *reinterpret_cast<Vector *>(&shared.other[column][otherAt(j)]);
        FOR_TILE values.at[i][j] = step(values.at[i][j], a[i / Lanes].at[i % Lanes], b[j / Lanes].at[j % Lanes]);
      }
      begin = window + stop;
    }
  }

  __device__ void pair(Tile<T> &values, const Leaf<T> &leaf) {
    int begin = leaf.begin, end = leaf.end, pairing = leaf.pairing;
    if (General && pairing == Circle) {
      FOR_TILE values.at[i][j] = leaf.scale;
      columns<1>(values, begin, end, [&](T product, T a, T b) {
        T sum = 0;
#pragma unroll 1
        for (int k = 0; k <= leaf.degree; k++) sum = fma(sum, fabs(a - b), leaf.polynomial[k]);
        return product * sum;
      });
      return;
    }
    FOR_TILE values.at[i][j] = 0;
    if (pairing == Differences) {
      columns<1>(values, begin, end, [](T sum, T a, T b) { return fma(a - b, a - b, sum); });
      return;
    }
    if (pairing == Expanded) {
      columns<1>(values, begin, begin + 1, [](T, T a, T b) { return a + b; });
      begin++;
    }
    columns<2>(values, begin, end, [](T sum, T a, T b) { return fma(a, b, sum); });
  }

  __device__ void evaluate(Tile<T> &values, const Leaf<T> &leaf) {
    pair(values, leaf);
    int function = leaf.function;
    if (function == OfSquare) {
      Falloff<T> falloff(leaf, shared.powers);
      T farthest = leaf.farthest;
      FOR_TILE values.at[i][j] = falloff(bounded(values.at[i][j], farthest));
    } else if (function == OfRoot) {
      Falloff<T> falloff(leaf, shared.powers);
      T farthest = leaf.farthest, p1 = leaf.p1, p2 = leaf.p2;
      FOR_TILE {
        T r = root(bounded(values.at[i][j], farthest));
        values.at[i][j] = factorAt(r, p1, p2) * falloff(r);
      }
    } else if (function == Constant) {
      FOR_TILE values.at[i][j] = leaf.scale;
    } else if (General && function == Power) {
      FOR_TILE {
        T base = values.at[i][j];
#pragma unroll 1
        for (int k = 1; k < leaf.degree; k++) values.at[i][j] *= base;
      }
    }
  }

  // run calls use(values, isFirstTerm) for each term on each tile of the block's segment, up to the other point end.
  template <class Use> __device__ void run(Index end, Use use) {
    otherFirst = blockIdx.y * pairs.segment;
    for (end = min(end, otherFirst + pairs.segment); otherFirst < end; otherFirst += OtherTile) {
      otherWindow = -1;
      Tile<T> values, product;
      for (int l = 0; l < pairs.leafCount; l++) {
        const Leaf<T> &leaf = pairs.leaves[l];
        evaluate(values, leaf);
        if (General && l > leaf.termBegin) FOR_TILE values.at[i][j] *= product.at[i][j];
        if (General && l + 1 < leaf.termEnd) {
          product = values;
        } else {
          use(values, leaf.termBegin == 0);
        }
      }
    }
  }
};

// apply sets partial[segment][side][i] to the segment's part of Σⱼ k(ownᵢ, otherⱼ)·v[side][j].
template <class T, int Sides, bool General>
__device__ void apply(const Pairs<T> &pairs, const T *v, Index vStride, Index sides, T *partial) {
  __shared__ typename Sweep<T, General>::Shared shared;
  Sweep<T, General> sweep(pairs, shared);
  T sums[Sides][OwnEach] = {};
  sweep.run(pairs.otherCount, [&](const Tile<T> &values, bool) {
    int left = min(pairs.otherCount - sweep.otherFirst, Index(OtherTile));
#pragma unroll
    for (int s = 0; s < Sides; s++) {
      if (s > 0 && s >= sides) break;
      const T *weights = v + s * vStride + sweep.otherFirst;
#pragma unroll
      for (int j = 0; j < OtherEach; j++) {
        T weight = sweep.otherAt(j) < left ? __ldg(weights + sweep.otherAt(j)) : 0;
#pragma unroll
        for (int i = 0; i < OwnEach; i++) sums[s][i] = fma(values.at[i][j], weight, sums[s][i]);
      }
    }
  });
#pragma unroll
  for (int s = 0; s < Sides; s++) {
#pragma unroll
    for (int i = 0; i < OwnEach; i++) {
      T sum = sweep.total(sums[s][i]);
      if (sweep.leads() && s < sides && sweep.own(i) < pairs.ownCount) partial[(blockIdx.y * sides + s) * pairs.ownCount + sweep.own(i)] = sum;
    }
  }
}

// total adds apply's segments in their order. With weights, a scale and an offset for each sum, it applies those.
template <class T> __device__ void total(const T *partial, Index segments, Index sides, Index count, const T *weights, T *sums, Index stride) {
  Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x, side = blockIdx.y;
  if (i >= count) return;
  T sum = 0;
  for (Index segment = 0; segment < segments; segment++) sum += partial[(segment * sides + side) * count + i];
  Index at = side * stride + i;
  sums[at] = weights ? fma(weights[2 * at], sum, weights[2 * at + 1]) : sum;
}

// fill sets m[i, j] to k(ownᵢ, otherⱼ). If lower, it skips the tiles above the diagonal.
template <class T> __device__ void fill(const Pairs<T> &pairs, T *m, Index stride, Index lower) {
  __shared__ typename Sweep<T, true>::Shared shared;
  Sweep<T, true> sweep(pairs, shared);
  Index end = lower ? min(pairs.otherCount, sweep.ownFirst + OwnTile) : pairs.otherCount;
  sweep.run(end, [&](const Tile<T> &values, bool isFirstTerm) {
    FOR_TILE {
      if (sweep.own(i) >= pairs.ownCount || sweep.other(j) >= pairs.otherCount) continue;
      T &element = m[sweep.other(j) * stride + sweep.own(i)];
      element = isFirstTerm ? values.at[i][j] : element + values.at[i][j];
    }
  });
}
