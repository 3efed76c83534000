#pragma once

#include "drivers/cpu/layers/geometry.h"
#include "drivers/cpu/layers/product.h"

namespace triga::cpu {

/// One product for each group of a convolution.
struct Filter {
  std::vector<std::unique_ptr<Product>> groups;
  int64_t taps_per_run = 1;  ///< Neighbouring taps of a kernel row that were packed as one run.
  Method::Split split = Method::Split::kByCost;
};

/// Where a sweep's output pixels go, counted in pixels.
struct OutputGrid {
  int64_t first = 0;
  int64_t pixel_step = 0;
  int64_t line_step = 0;
  int64_t image_step = 0;
};

/// A filter's pass over an input, in bands of output lines, as products that read their patches in place.
///
/// Where the windows reach into padding, or the kernel wants another encoding, a band's input is first *staged* in the
/// thread's scratch memory. That copies each input about once, not once for each tap as im2col does.
class Sweep {
 public:
  Sweep(const Filter& filter, const Geometry& geometry, const OutputGrid& grid, const Binding& binding);

  size_t ScratchBytes() const;
  double operations() const;

  void Run(const Frame& frame, const TensorView& input, const Ending& ending) const;
  /// Some output lines of one image, on the calling thread.
  void RunLines(const Frame& frame, const TensorView& input, const Ending& ending, int64_t image, Interval lines) const;

 private:
  struct Task {
    int64_t image;
    Interval lines;
    Interval panels;  ///< Counted through all groups.
    std::byte* scratch;
  };

  const Product& first_product() const { return *filter_->groups.front(); }
  int64_t group_channels() const { return geometry_.channels / std::ssize(filter_->groups); }

  void ListRuns();
  void Divide(const Binding& binding);
  void Stage(const Frame& frame, const Product& product, Rows<const std::byte> image, Interval lines,
             std::byte* to) const;
  void RunTask(const Frame& frame, const TensorView& input, const Ending& ending, const Task& task) const;

  const Filter* filter_;
  Geometry geometry_;
  /// A pointwise filter sees all pixels as one column. This is then the output as it really is.
  std::optional<Extent> flattened_;
  OutputGrid grid_;
  bool staged_ = false;
  int64_t pixel_step_ = 0;  ///< Of the input as the kernel reads it, staged or not.
  int64_t line_step_ = 0;
  std::vector<cpu::Run> runs_;
  bool shared_ = false;  ///< Whether there is enough work for more than one thread.
  Partition bands_;
  Partition panels_;
  size_t staging_bytes_ = 0;
};

}  // namespace triga::cpu
