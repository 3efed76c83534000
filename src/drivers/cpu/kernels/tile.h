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
      : patches_(patches), line_(static_cast<const T*>(patches.data)) {}

  TRIGA_INLINE const T* Next() {
    if (column_ == patches_.line_length) {
      column_ = 0;
      line_ += patches_.line_step;
    }
    return line_ + column_++ * patches_.step;
  }

 private:
  const Patches& patches_;
  const T* line_;
  int64_t column_ = 0;
};

/// What a panel's tiles share.
template <class Arithmetic>
struct PanelState {
  const PanelProduct& product;
  const typename Arithmetic::Epilogue& epilogue;
  PatchCursor<typename Arithmetic::Instruction::Input> rows;
  TilePlace place;
  uintptr_t upcoming;
  uintptr_t upcoming_step;  ///< Bytes for each long step.
};

template <class Arithmetic, int kRows, int kVectors>
void MultiplyTiles(PanelState<Arithmetic>& state, int64_t tiles) {
  using Instruction = typename Arithmetic::Instruction;
  constexpr int kGroup = Instruction::kGroup;
  constexpr int kStride = kStrideOf<Instruction>;
  constexpr int64_t kWidth = kVectors * kLanesOf<typename Arithmetic::Sums>;
  const Patches& a = state.product.a;
  const uintptr_t upcoming_step = state.upcoming_step;

  for (; tiles > 0; --tiles, state.place.row += kRows) {
    const typename Instruction::Input* rows[kRows];
    TRIGA_UNROLL for (int row = 0; row < kRows; ++row) rows[row] = state.rows.Next();
    typename Arithmetic::Sums sums[kRows][kVectors];
    Arithmetic::Start(sums, state.epilogue, state.place);

    const auto* weights = static_cast<const typename Arithmetic::Weight*>(state.product.weights);
    uintptr_t upcoming = state.upcoming;
    for (const Run* run = a.runs; run != a.runs + a.run_count; ++run) {
      int64_t depth = run->offset;
      const int64_t end = depth + run->length;
      for (; depth + kStride <= end; depth += kStride, weights += kStride * kWidth, upcoming += upcoming_step) {
        __builtin_prefetch(reinterpret_cast<const void*>(upcoming), 0, 2);
        AddDepths<Instruction, kStride>(sums, rows, depth, weights);
      }
      if constexpr (kStride != kGroup) {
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
  constexpr uint32_t kStepBytes = kStrideOf<Instruction> * kVectors * kColumns * sizeof(typename Arithmetic::Weight);
  const auto tiles = static_cast<uint32_t>((rows + kMostRows - 1) / kMostRows);
  if (tiles == 0) return;
  const int64_t height = static_cast<uint32_t>(rows) / tiles;
  const int64_t taller = rows - height * tiles;

  // Between them the tiles fetch as many upcoming weights as the panel has, a cache line to a step at most.
  const bool fetch = product.upcoming != nullptr && tiles * 64 >= kStepBytes;
  PanelState<Arithmetic> state{.product = product,
                               .epilogue = epilogue,
                               .rows = PatchCursor<typename Instruction::Input>(product.a),
                               .place = {.row = 0, .last_lanes = columns - (kVectors - 1) * kColumns},
                               .upcoming = reinterpret_cast<uintptr_t>(fetch ? product.upcoming : product.weights),
                               .upcoming_step = fetch ? (kStepBytes + tiles - 1) / tiles : 0};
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

}  // namespace triga::cpu::TRIGA_ISA
