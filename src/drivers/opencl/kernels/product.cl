// Matrix products and every kind of convolution, which is a product whose rows are read through a window.
//
// An item keeps a tile of ROWS x VECTORS sums in registers. The grid is (column tiles, row tiles, batch). On a GPU the
// third axis of a work group divides the depth among its items, which keeps small layers from leaving it idle.
// With DEPTHWISE, each column reads its own channel of x and the depth is 1.

#include "window.cl"

#define TILE (ROWS * VECTORS)

/// The chance that a standard normal variable is below x, within 1e-7 (Abramowitz and Stegun, 26.2.17).
INLINE Vector NormalDistribution(Vector x) {
  const Vector t = 1 / (1 + 0.2316419f * fabs(x));
  const Vector series =
      t * (0.319381530f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  const Vector tail = 0.3989422804f * exp(-0.5f * x * x) * series;
  return select(1 - tail, tail, x < 0);
}

INLINE Vector Activate(const struct Gate* gate, Vector x) {
  Vector y;
  if (gate->kind == kGateRamp) {
    y = Clamped(gate->slope * x + gate->intercept, gate->low, gate->high);
  } else if (gate->kind == kGateStep) {
    y = select((Vector)gate->high, (Vector)gate->low, x < 0);
  } else if (gate->kind == kGateLogistic) {
    y = 1 / (1 + exp(-x));
  } else {
    y = NormalDistribution(x);
  }
  return gate->multiplies ? x * y : y;
}

/// Adds one tap to the sums. `first` is the tap's first row of weights, at the tile's first column.
INLINE void Accumulate(const struct ProductArguments* p, global const Real* rows[ROWS], Weights weights, int first,
                       int column, Vector sums[TILE]) {
#if DEPTHWISE
  const Vector weight = LoadWeights(weights, first);
  UNROLLED (r, ROWS) sums[r] += LoadSome(rows[r] + column, p->columns - column, p->x.aligned, 0) * weight;
#else
  const int share = GPU ? get_local_id(2) : 0;
  const int shares = GPU ? get_local_size(2) : 1;
  // A CPU broadcasts straight from memory, so it gains nothing from loading four at once.
  const int vector_depth = GPU && p->x.aligned ? p->depth & ~3 : 0;
  for (int k = 4 * share; k < vector_depth; k += 4 * shares) {
    Vector w[4][VECTORS];
    UNROLLED (i, 4 * VECTORS) {
      w[i / VECTORS][i % VECTORS] =
          LoadWeights(weights, first + (k + i / VECTORS) * kPanelColumns + i % VECTORS * WIDTH);
    }
    UNROLLED (r, ROWS) {
      const float4 x = LoadFour(rows[r] + k);
      UNROLLED (v, VECTORS) {
        sums[r * VECTORS + v] = sums[r * VECTORS + v] + x.x * w[0][v] + x.y * w[1][v] + x.z * w[2][v] + x.w * w[3][v];
      }
    }
  }
  for (int k = vector_depth + share; k < p->depth; k += shares) {
    Vector w[VECTORS];
    UNROLLED (v, VECTORS) w[v] = LoadWeights(weights, first + k * kPanelColumns + v * WIDTH);
    UNROLLED (r, ROWS) {
      const float x = LoadOne(rows[r] + k);
      UNROLLED (v, VECTORS) sums[r * VECTORS + v] += x * w[v];
    }
  }
#endif
}

/// Where a tile's results go.
struct Destination {
  global Real* y;
  global const Real* addend;
  int row;
  int column;
  int bias;
};

/// Applies the epilogue to sum `index` of a tile, and stores it.
INLINE void Finish(const struct ProductArguments* p, const struct Destination* to, Weights weights, int index,
                   Vector sum) {
  const int row = to->row + index / VECTORS;
  const int column = to->column + index % VECTORS * WIDTH;
  const int count = p->columns - column;
  if (row >= p->rows || count <= 0) return;
  Vector y = Activate(&p->gate, sum + LoadWeights(weights, to->bias + index % VECTORS * WIDTH));
  if (p->has_addend) {
    y += LoadSome(to->addend + row * p->addend.row_stride + column, count, p->addend.aligned, 0);
    y = Clamped(y, p->low, p->high);
  }
  StoreSome(to->y + row * p->y.row_stride + column, count, p->y.aligned, y);
}

/// `zeros` is a row of x that stands for the padding. `partial_sums` holds a tile for each item, if they share a depth.
kernel void product(const struct ProductArguments p, global const Real* restrict x, global const Real* restrict zeros,
                    Weights weights, global const Real* restrict addend, global Real* restrict y,
                    local Vector* partial_sums) {
  const int column = get_global_id(0) * (VECTORS * WIDTH);
  const int row = get_global_id(1) * ROWS;
  const int member = get_group_id(2);
  const bool in_range = row < p.rows && column < p.columns;
  const int panel_size = (p.window.taps * p.depth + 1) * kPanelColumns;
  const int panel =
      MatrixOffset(&p.batch, &p.weights, member) + column / kPanelColumns * panel_size + column % kPanelColumns;

  Vector sums[TILE];
  UNROLLED (i, TILE) sums[i] = 0;
  if (in_range) {
    x += MatrixOffset(&p.batch, &p.x, member);
    struct Anchor anchors[ROWS];
    UNROLLED (r, ROWS) anchors[r] = AnchorOf(&p.window, min(row + r, p.rows - 1));
    struct Tap tap = {{0}};
    for (int t = 0; t < (AXES ? p.window.taps : 1); ++t, Advance(&p.window, &tap)) {
      global const Real* rows[ROWS];
      UNROLLED (r, ROWS) {
        const int pixel = InputPixel(&p.window, &anchors[r], &tap);
        rows[r] = AXES && pixel < 0 ? zeros : x + pixel * p.x.row_stride;
      }
      Accumulate(&p, rows, weights, panel + t * p.depth * kPanelColumns, column, sums);
    }
  }

  const struct Destination to = {y + MatrixOffset(&p.batch, &p.y, member),
                                 addend + MatrixOffset(&p.batch, &p.addend, member), row, column,
                                 panel + panel_size - kPanelColumns};
#if GPU
  const int shares = get_local_size(2);
  if (DEPTHWISE || shares == 1) {
    UNROLLED (i, TILE) Finish(&p, &to, weights, i, sums[i]);
    return;
  }
  const int tiles = get_local_size(0) * get_local_size(1);
  partial_sums += get_local_id(1) * get_local_size(0) + get_local_id(0);
  UNROLLED (i, TILE) partial_sums[(i * shares + get_local_id(2)) * tiles] = sums[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(2); i < TILE; i += shares) {
    Vector sum = 0;
    for (int share = 0; share < shares; ++share) sum += partial_sums[(i * shares + share) * tiles];
    Finish(&p, &to, weights, i, sum);
  }
#else
  // One copy of the epilogue builds much faster than TILE of them. Its own array leaves the sums in registers.
  Vector results[TILE];
  UNROLLED (i, TILE) results[i] = sums[i];
#pragma unroll 1
  for (int i = 0; i < TILE; ++i) Finish(&p, &to, weights, i, results[i]);
#endif
}
