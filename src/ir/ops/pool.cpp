#include "ir/ops/pool.h"

#include "ir/elements.h"
#include "ir/ops/rules.h"
#include "ir/ops/window_grid.h"

namespace triga {
namespace {

/// One output cell of one image.
struct PoolCell {
  const WindowGrid& grid;
  int64_t index;
  const double* image;
  std::span<double> results;  ///< One for each channel.
};

/// A window wholly in the padding gives minus infinity, at the cell -1.
void TakeMaxima(const PoolCell& cell, std::span<int64_t> places) {
  std::fill(cell.results.begin(), cell.results.end(), -INFINITY);
  std::fill(places.begin(), places.end(), -1);
  cell.grid.ForEachTap(cell.index, [&](int64_t, int64_t input) {
    const double* values = cell.image + input * cell.results.size();
    for (size_t channel = 0; channel < cell.results.size(); ++channel) {
      if (places[channel] >= 0 && !OrderedBefore(cell.results[channel], values[channel])) continue;
      cell.results[channel] = values[channel];
      places[channel] = input;
    }
  });
}

void TakeAverages(const PoolCell& cell, bool with_padding) {
  std::fill(cell.results.begin(), cell.results.end(), 0);
  cell.grid.ForEachTap(cell.index, [&](int64_t, int64_t input) {
    const double* values = cell.image + input * cell.results.size();
    for (double& sum : cell.results) sum += *values++;
  });
  const int64_t count = std::max<int64_t>(1, cell.grid.CountTaps(cell.index, with_padding));
  for (double& sum : cell.results) sum /= static_cast<double>(count);
}

}  // namespace

void Pool::Infer(Operands in, OutputTypes out) const {
  RequireNumber(in[0], "the input");
  if (kind != PoolKind::kMax) {
    RequireFloat(in[0], "the input");
    if (out.size() > 1) InvalidModel("an average has no indices");
  }
  const Shape shape = SlidShape(window, in[0]);
  SetOutput(out, 0, in[0].dtype, shape);
  SetOutput(out, 1, DType::kInt64, shape);
}

void Pool::Evaluate(Operands in, Operands out) const {
  const WindowGrid grid(window, in[0].shape);
  const int64_t channels = in[0].shape.back();
  const ReadAs<double> x(in[0]);
  std::vector<double> results(channels);
  Ints places(channels);
  for (int64_t image = 0, offset = 0; image < in[0].shape[0]; ++image) {
    for (int64_t index = 0; index < grid.output_cells(); ++index, offset += channels) {
      const PoolCell cell{grid, index, x.data() + image * grid.input_cells() * channels, results};
      if (kind == PoolKind::kMax) {
        TakeMaxima(cell, places);
      } else {
        TakeAverages(cell, kind == PoolKind::kPaddedAverage);
      }
      Store<double>(results, out[0], offset);
      if (out[1]) Store<int64_t>(places, out[1], offset);
    }
  }
}

}  // namespace triga
