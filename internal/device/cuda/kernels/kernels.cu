// The entry points, at each precision. Every parameter is made of 8-byte words, as launch in launch.go passes them.
// No sum uses atomics, so results repeat.

#include "leaf.cuh"

#include "pairs.cuh"

#include "derive.cuh"
#include "elements.cuh"

#define ENTRY extern "C" __global__ void

// The numbers of blocks that share a multiprocessor limit each one's registers.
#define ENTRIES(T, bits, leanBlocks, generalBlocks)                                                                          \
  ENTRY __launch_bounds__(Threads, leanBlocks)                                                                               \
  applyOne##bits(Pairs<T> pairs, const T *v, Index vStride, Index sides, T *partial) {                                       \
    apply<T, 1, false>(pairs, v, vStride, sides, partial);                                                                   \
  }                                                                                                                          \
  ENTRY __launch_bounds__(Threads, generalBlocks)                                                                            \
  applyFour##bits(Pairs<T> pairs, const T *v, Index vStride, Index sides, T *partial) {                                      \
    apply<T, 4, true>(pairs, v, vStride, sides, partial);                                                                    \
  }                                                                                                                          \
  ENTRY __launch_bounds__(Threads, generalBlocks) fill##bits(Pairs<T> pairs, T *m, Index stride, Index lower) {              \
    fill(pairs, m, stride, lower);                                                                                           \
  }                                                                                                                          \
  ENTRY total##bits(const T *partial, Index segments, Index sides, Index count, const T *weights, T *sums, Index stride) {   \
    total(partial, segments, sides, count, weights, sums, stride);                                                           \
  }                                                                                                                          \
  ENTRY derive##bits(Pairs<T> pairs, const T *b, Index bStride, const T *c, T *sums) { derive(pairs, b, bStride, c, sums); } \
  ENTRY blend##bits(Blending<T, T> b) { blend(b); }                                                                          \
  ENTRY widen##bits(Blending<double, T> b) { blend(b); }                                                                     \
  ENTRY units##bits(View<T> m, const Index *rows, Index count) { units(m, rows, count); }                                    \
  ENTRY squares##bits(View<T> m, Index height, Index width, double *sums) { squares(m, height, width, sums); }               \
  ENTRY whiten##bits(View<T> m, Index height, const Step<T> *steps, Index count, Index span, T *memory, Index terms) {       \
    whiten(m, height, steps, count, span, memory, terms);                                                                    \
  }

ENTRIES(float, 32, 5, 3)
ENTRIES(double, 64, 3, 2)
