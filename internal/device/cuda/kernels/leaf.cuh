// A leaf of a kernel, and the functions that it takes of a distance.

using Index = long long;

// How a leaf pairs two points. Expanded points start with −‖x‖²/2, so that their sum is −r²/2.
enum Pairing { Dots, Expanded, Differences, Circle };

// What it makes of that sum s.
enum Function { Unchanged, Constant, Power, OfSquare, OfRoot };

constexpr int MostCoefficients = 13;

// Leaf is leaf[T] of leaves.go.
template <class T> struct Leaf {
  int begin, end; // its columns in a point
  int pairing, function, degree;
  int termBegin, termEnd; // the leaves that it is multiplied with, itself among them
  int unused;
  T scale, rate, p1, p2; // scale·2^(−rate·s), or scale·(1 + p1·r + p2·r²)·2^(−rate·r) with r = √s
  T farthest;            // the s at which that levels off
  T polynomial[MostCoefficients];
};

constexpr double Ln2 = 0.693147180559945309417;

// bounded is |s|, within what the functions below can take.
__device__ inline float bounded(float s, float farthest) { return fminf(fabsf(s), farthest); }

// This one compares upper words, which leaves the float64 units free.
__device__ inline double bounded(double s, double farthest) {
  const int tiny = 0x01000000; // 2⁻¹⁰⁰⁷, whose reciprocal root is finite
  int upper = max(min(__double2hiint(s) & 0x7fffffff, __double2hiint(farthest)), tiny);
  return __hiloint2double(upper, __double2loint(s));
}

__device__ inline float root(float s) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(s));
  return s;
}

// Two of Newton's steps, without the branches of the library's sqrt.
__device__ inline double root(double s) {
  double reciprocal;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(s));
  double r = s * reciprocal, half = 0.5 * reciprocal;
  r = fma(r, fma(-r, half, 0.5), r);
  return fma(fma(-r, r, s), half, r);
}

// Powers holds 2^(i/16). Sixteen doubles are one in each pair of banks, so no two look-ups conflict.
struct Powers {
  static constexpr int Bits = 4, Count = 1 << Bits;
  double of[Count];

  __device__ void prepare() {
    if (threadIdx.x < Count) of[threadIdx.x] = exp2(double(threadIdx.x) / Count);
    __syncthreads();
  }
};

// Falloff is scale·2^(−rate·x).
template <class T> struct Falloff;

template <> struct Falloff<float> {
  float scale, rate;

  __device__ Falloff(const Leaf<float> &leaf, const Powers &) : scale(leaf.scale), rate(-leaf.rate) {}

  __device__ float operator()(float x) const {
    x *= rate;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return scale * x;
  }
};

// This one splits the exponent into sixteenths and a rest, for which the series ends within 5·10⁻¹⁶.
template <> struct Falloff<double> {
  static constexpr int Degree = 6;
  const Powers &powers;
  double rate, series[Degree + 1];

  __device__ Falloff(const Leaf<double> &leaf, const Powers &powers) : powers(powers), rate(-Powers::Count * leaf.rate) {
    series[0] = leaf.scale;
#pragma unroll
    for (int k = 1; k <= Degree; k++) series[k] = series[k - 1] * (Ln2 / Powers::Count / k);
  }

  __device__ double operator()(double x) const {
    const double magic = 0x1.8p52; // adding it leaves the nearest whole number in the lower word
    const int exponentAt = 20;     // in the upper word
    double shifted = fma(x, rate, magic), rest = fma(x, rate, magic - shifted), sum = series[Degree];
#pragma unroll
    for (int k = Degree - 1; k >= 0; k--) sum = fma(sum, rest, series[k]);
    int whole = __double2loint(shifted);
    double power = powers.of[whole & (Powers::Count - 1)];
    return sum * __hiloint2double(__double2hiint(power) + (whole >> Powers::Bits) * (1 << exponentAt), __double2loint(power));
  }
};

template <class T> __device__ inline T factorAt(T r, T p1, T p2) { return fma(fma(p2, r, p1), r, T(1)); }
