#pragma once

#include "drivers/cpu/kernels/outer_product.h"

// The one matrix-product algorithm: a tile of sums stays in registers while the depth goes by.
//
// `Arithmetic` supplies what differs between float32, float16 and 8 bits:
//   Instruction                      the multiply-add, as in outer_product.h;
//   Weight, Sums, Epilogue           the types;
//   kVectors, MostRows(vectors)      the tiles that fit in the registers;
//   Start, Finish                    what happens to a tile before the first depth and after the last.
namespace triga::cpu::TRIGA_ISA {

/// The depths in one turn of the inner loop. Beside AVX2's twelve multiply-adds, a turn for each would spend a fifth of
/// the instructions on the loop itself, which is time lost when the core also runs a second hardware thread.
template <class Instruction>
inline constexpr int kStepOf = kStrideOf<Instruction> * (HWY_TARGET == HWY_AVX2 ? 4 : 1);
/// How many times a turn asks for upcoming weights.
inline constexpr int kFetches = HWY_TARGET == HWY_AVX2 ? 2 : 1;

/// Where a tile lies in the output.
struct TilePlace {
  int64_t row;
  int64_t last_lanes;  ///< The columns in its last vector.
};

/// Walks the rows of Patches, with no division.
template <class T>
class PatchCursor {
 public:
  TRIGA_INLINE explicit PatchCursor(const Patches& patches)
      : patches_(patches), line_(static_cast<const T*>(patches.data)), next_(line_), left_(patches.line_length) {}

  template <int kCount>
  TRIGA_INLINE void Take(const T* (&rows)[kCount]) {
    const int64_t step = patches_.step;
    if (left_ >= kCount) [[likely]] {
      left_ -= kCount;
      TRIGA_UNROLL for (const T*& row : rows) row = next_, next_ = Opaque(next_ + step);
      return;
    }
    TRIGA_UNROLL for (const T*& row : rows) {
      if (left_ == 0) left_ = patches_.line_length, next_ = line_ += patches_.line_step;
      row = next_, next_ += step, --left_;
    }
  }

 private:
  const Patches& patches_;
  const T* line_;
  const T* next_;
  int64_t left_;  ///< Rows in this line.
};

/// What a panel's tiles share.
template <class Arithmetic>
struct PanelState {
  const PanelProduct& product;
  const typename Arithmetic::Epilogue& epilogue;
  PatchCursor<typename Arithmetic::Instruction::Input> rows;
  TilePlace place;
  uintptr_t upcoming;
  uintptr_t upcoming_step;  ///< Bytes from one fetch to the next.
};

template <class Arithmetic, int kRows, int kVectors>
void MultiplyTiles(PanelState<Arithmetic>& state, int64_t tiles) {
  using Instruction = typename Arithmetic::Instruction;
  constexpr int kGroup = Instruction::kGroup;
  constexpr int kStride = kStrideOf<Instruction>;
  constexpr int kStep = kStepOf<Instruction>;
  constexpr int64_t kWidth = kVectors * kLanesOf<typename Arithmetic::Sums>;
  const Patches& a = state.product.a;
  const uintptr_t upcoming_step = state.upcoming_step;

  for (; tiles > 0; --tiles, state.place.row += kRows) {
    const typename Instruction::Input* rows[kRows];
    state.rows.Take(rows);
    typename Arithmetic::Sums sums[kRows][kVectors];
    Arithmetic::Start(sums, state.epilogue, state.place);

    const auto* weights = static_cast<const typename Arithmetic::Weight*>(state.product.weights);
    uintptr_t upcoming = state.upcoming;
    for (const Run* run = a.runs; run != a.runs + a.run_count; ++run) {
      int64_t depth = run->offset;
      const int64_t end = depth + run->length;
      for (; depth + kStep <= end; depth += kStep, weights += kStep * kWidth, upcoming += kFetches * upcoming_step) {
        TRIGA_UNROLL for (int fetch = 0; fetch < kFetches; ++fetch) {
          __builtin_prefetch(Opaque(reinterpret_cast<const char*>(upcoming)) + fetch * upcoming_step, 0, 2);
        }
        TRIGA_UNROLL for (int done = 0; done < kStep; done += kStride) {
          AddDepths<Instruction, kStride>(sums, rows, depth + done, weights + done * kWidth);
        }
      }
      if constexpr (kStep != kGroup) {
        for (; depth < end; depth += kGroup, weights += kGroup * kWidth) {
          AddDepths<Instruction, kGroup>(sums, rows, depth, weights);
        }
      }
    }
    state.upcoming = upcoming;
    Arithmetic::Finish(sums, state.epilogue, state.place);
  }
}

template <class Arithmetic, int kVectors, int kRows = Arithmetic::MostRows(kVectors)>
TRIGA_INLINE void MultiplyTilesOf(int64_t rows, PanelState<Arithmetic>& state, int64_t tiles) {
  if (rows == kRows) return MultiplyTiles<Arithmetic, kRows, kVectors>(state, tiles);
  if constexpr (kRows > 1) MultiplyTilesOf<Arithmetic, kVectors, kRows - 1>(rows, state, tiles);
}

/// Divides the rows evenly, 49 into four sixes and five fives, since a last tile of one row would run at half speed.
template <class Arithmetic, int kVectors = Arithmetic::kVectors>
void MultiplyPanel(const PanelProduct& product, const typename Arithmetic::Epilogue& epilogue) {
  using Instruction = typename Arithmetic::Instruction;
  constexpr int64_t kColumns = kLanesOf<typename Arithmetic::Sums>;
  const auto [rows, columns] = product.extent;
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kColumns) return MultiplyPanel<Arithmetic, kVectors - 1>(product, epilogue);
  }
  constexpr int64_t kMostRows = Arithmetic::MostRows(kVectors);
  constexpr uint32_t kFetchBytes =
      kStepOf<Instruction> * kVectors * kColumns * sizeof(typename Arithmetic::Weight) / kFetches;
  const auto tiles = static_cast<uint32_t>((rows + kMostRows - 1) / kMostRows);
  if (tiles == 0) return;
  const int64_t height = static_cast<uint32_t>(rows) / tiles;
  const int64_t taller = rows - height * tiles;

  // Between them the tiles fetch as many upcoming weights as the panel has, a cache line to a fetch at most.
  const bool fetch = product.upcoming != nullptr && tiles * 64 >= kFetchBytes;
  PanelState<Arithmetic> state{.product = product,
                               .epilogue = epilogue,
                               .rows = PatchCursor<typename Instruction::Input>(product.a),
                               .place = {.row = 0, .last_lanes = columns - (kVectors - 1) * kColumns},
                               .upcoming = reinterpret_cast<uintptr_t>(fetch ? product.upcoming : product.weights),
                               .upcoming_step = fetch ? (kFetchBytes + tiles - 1) / tiles : 0};
  if (taller > 0) MultiplyTilesOf<Arithmetic, kVectors>(height + 1, state, taller);
  MultiplyTilesOf<Arithmetic, kVectors>(height, state, tiles - taller);
}

/// Calls body(sums, row, column, lanes) for each vector of a tile.
template <class Sums, int kRows, int kVectors, class Body>
TRIGA_INLINE void ForTile(Sums (&sums)[kRows][kVectors], TilePlace place, const Body& body) {
  TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
    TRIGA_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      body(sums[row][vector], place.row + row, vector * kLanesOf<Sums>,
           vector + 1 < kVectors ? kLanesOf<Sums> : place.last_lanes);
    }
  }
}

/// Calls body(sums, its address in `matrix`, lanes) for each vector of a tile.
template <class Sums, int kRows, int kVectors, class T, class Body>
TRIGA_INLINE void ForTileIn(Sums (&sums)[kRows][kVectors], Rows<T> matrix, TilePlace place, const Body& body) {
  const auto walk = [&](int64_t last_lanes) TRIGA_INLINE_LAMBDA {
    T* start = matrix.data + place.row * matrix.step;
    ForTile(sums, {0, last_lanes}, [&](Sums& sum, int64_t row, int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
      if (row > 0 && column == 0) start = Opaque(start + matrix.step);
      body(sum, start + column, lanes);
    });
  };
  if (place.last_lanes == kLanesOf<Sums>) [[likely]] {
    return walk(kLanesOf<Sums>);
  }
  walk(place.last_lanes);
}

}  // namespace triga::cpu::TRIGA_ISA
