#include "drivers/cpu/layers/sweep.h"

#include "base/checked.h"

namespace triga::cpu {
namespace {

/// Weights up to this size stay in L2 from band to band, so bands can be short and their inputs stay in L1.
constexpr int64_t kResidentWeightBytes = 512 << 10;
constexpr int64_t kShortBandRows = 96;
/// Larger weights stream from memory once for each band, so a band is as tall as keeps its input in L2.
constexpr int64_t kTallBandBytes = 512 << 10;
constexpr int64_t kLeastStagedBandBytes = 192 << 10;

bool StaysInside(const WindowAxis& axis) {
  return axis.before <= 0 && Reach(axis, axis.output) - axis.before <= axis.input;
}

bool IsPointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.output == axis.input;
}

}  // namespace

Sweep::Sweep(const Filter& filter, const Geometry& geometry, const OutputGrid& grid, const Binding& binding)
    : filter_(&filter), geometry_(geometry), grid_(grid) {
  auto& [images, y, x, channels, input_step] = geometry_;
  const bool is_dense = grid.line_step == x.output * grid.pixel_step && grid.image_step == y.output * grid.line_step;
  if (IsPointwise(y) && IsPointwise(x) && is_dense) {
    const int64_t pixels = images * geometry.output_pixels();
    flattened_ = Extent{y.output, x.output};
    geometry_ = {.y = {pixels, pixels}, .channels = channels, .pixel_step = input_step};
    grid_.line_step = grid.pixel_step;
  }
  const bool runs_are_contiguous = channels == input_step || filter.taps_per_run == 1;
  staged_ = !(StaysInside(y) && StaysInside(x) && runs_are_contiguous && first_product().reads_in_place());
  pixel_step_ = staged_ ? channels : input_step;
  line_step_ = CheckedMultiply(pixel_step_, staged_ ? Reach(x, x.output) : x.input);
  ListRuns();
  Divide(binding);
  if (staged_) {
    // The last run may be read a little past its end.
    const int64_t elements = CheckedMultiply(Reach(y, bands_.largest()), line_step_);
    staging_bytes_ = RoundUp(CheckedMultiply(elements, first_product().staged_size()) + kAlignment, kAlignment);
  }
}

void Sweep::ListRuns() {
  const auto& [images, y, x, channels, input_step] = geometry_;
  const int64_t length = first_product().panels().depth / (y.kernel * x.kernel / filter_->taps_per_run);
  for (int64_t row = 0; row < y.kernel; ++row) {
    for (int64_t column = 0; column < x.kernel; column += filter_->taps_per_run) {
      const int64_t offset = row * y.dilation * line_step_ + column * x.dilation * pixel_step_;
      if (!runs_.empty() && runs_.back().offset + runs_.back().length == offset) {
        runs_.back().length += length;
      } else {
        runs_.push_back({offset, length});
      }
    }
  }
}

void Sweep::Divide(const Binding& binding) {
  const auto& [images, y, x, channels, input_step] = geometry_;
  const Product& product = first_product();
  const int64_t line_bytes = std::max<int64_t>(1, y.stride * line_step_ * product.staged_size());
  const auto weight_bytes = static_cast<int64_t>(product.weight_bytes() * filter_->groups.size());
  // A staged band takes memory in every thread, so it is only as tall as the size of the weights warrants.
  const int64_t band_bytes =
      staged_ ? std::clamp(weight_bytes / 4, kLeastStagedBandBytes, kTallBandBytes) : kTallBandBytes;
  const int64_t tall_band = band_bytes / line_bytes;
  const int64_t short_band = std::max(CeilDiv(kShortBandRows, x.output), staged_ ? 2 * Reach(y, 1) / y.stride : 1);
  bands_ = Partition::OfAtMost(y.output, weight_bytes <= kResidentWeightBytes ? short_band : tall_band);
  panels_ = {product.panels().count() * std::ssize(filter_->groups), 1};

  // Threads share out whichever operand is the larger, so that each reads only its part of it.
  const double cycles = operations() / (4 * binding.kernels.lanes) + static_cast<double>(weight_bytes) / kBytesPerCycle;
  const int threads = UsefulThreads(cycles, binding.threads);
  shared_ = threads > 1;
  if (threads == 1 || images >= 4 * threads) return;
  const bool panels_divide = panels_.total % threads == 0 || panels_.total >= 4 * threads;
  const bool by_panels = filter_->split == Method::Split::kByCost
                             ? panels_divide && weight_bytes > y.output * line_bytes
                             : filter_->split == Method::Split::kPanels;
  if (y.output < threads || by_panels) {
    if (weight_bytes <= kResidentWeightBytes) bands_ = Partition::OfAtMost(y.output, tall_band);
    panels_.parts = std::min<int64_t>(panels_.total, staged_ ? threads : 4 * threads);
    if (panels_.total < 16 * threads && panels_.total % panels_.parts != 0) panels_.parts = panels_.total;
  } else {
    bands_ = bands_.EvenFor(threads);
  }
}

size_t Sweep::ScratchBytes() const {
  return staging_bytes_ + first_product().ScratchBytes(bands_.largest() * geometry_.x.output);
}

double Sweep::operations() const {
  const auto& [images, y, x, channels, input_step] = geometry_;
  return 2.0 * static_cast<double>(images * geometry_.output_pixels()) *
         static_cast<double>(y.kernel * x.kernel * channels * first_product().panels().columns);
}

/// The step of `image` is the size of an element.
void Sweep::Stage(const Frame& frame, const Product& product, Rows<const std::byte> image, Interval lines,
                  std::byte* to) const {
  const auto& [images, y, x, channels, input_step] = geometry_;
  const auto zeros = [&](int64_t count) {
    if (count > 0) product.StageZeros(frame, to, count);
    to += count * product.staged_size();
  };
  const auto copy = [&](int64_t pixel, int64_t pixels) {
    const int64_t together = pixel_step_ == input_step ? pixels : 1;
    for (const int64_t end = pixel + pixels; pixel < end; pixel += together) {
      product.Stage(image.data + pixel * input_step * image.step, to, together * pixel_step_);
      to += together * pixel_step_ * product.staged_size();
    }
  };
  const int64_t width = line_step_ / pixel_step_;
  const int64_t left = std::clamp<int64_t>(x.before, 0, width);
  const int64_t inside = std::clamp<int64_t>(x.input + x.before - left, 0, width - left);
  const int64_t top = lines.begin * y.stride - y.before;
  const int64_t bottom = top + Reach(y, lines.size());
  const Interval rows{std::clamp<int64_t>(0, top, bottom), std::clamp(y.input, top, bottom)};

  zeros((rows.begin - top) * line_step_);
  if (inside == width && width == x.input) {
    copy(rows.begin * width, rows.size() * width);
  } else {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      zeros(left * pixel_step_);
      copy(row * x.input + left - x.before, inside);
      zeros((width - left - inside) * pixel_step_);
    }
  }
  zeros((bottom - rows.end) * line_step_);
}

void Sweep::RunTask(const Frame& frame, const TensorView& input, const Ending& ending, const Task& task) const {
  const auto& [images, y, x, channels, input_step] = geometry_;
  const auto& [image, lines, panels, scratch] = task;
  const auto element = static_cast<int64_t>(SizeOf(input.dtype));
  const std::byte* from = input.as<std::byte>() + image * geometry_.input_pixels() * input_step * element;
  if (staged_) {
    Stage(frame, first_product(), {from, element}, lines, scratch);
    from = scratch;
  } else {
    from += ((lines.begin * y.stride - y.before) * line_step_ - x.before * pixel_step_) * element;
  }
  ProductCall call{.a = {from, x.stride * pixel_step_, runs_.data(), static_cast<int>(runs_.size()), x.output,
                         y.stride * line_step_},
                   .out = {.stride = x.output == 1 ? grid_.line_step : grid_.pixel_step},
                   .scratch = scratch + staging_bytes_};
  if (x.output == 1) call.a.step = call.a.line_step, call.a.line_length = INT64_MAX;
  // Lines whose outputs are not evenly spaced take a call each.
  const int64_t lines_in_call = grid_.line_step == x.output * call.out.stride ? lines.size() : 1;
  call.rows = lines_in_call * x.output;

  const int64_t group_panels = first_product().panels().count();
  for (int64_t group = panels.begin / group_panels; group * group_panels < panels.end; ++group) {
    const Product& product = *filter_->groups[group];
    call.panels = panels.Within(group, group_panels);
    call.out.column = group * product.panels().columns;
    for (int64_t line = 0; line < lines.size(); line += lines_in_call) {
      call.a.data = from + (line * call.a.line_step + group * group_channels()) * product.staged_size();
      call.out.pixel = grid_.first + image * grid_.image_step + (lines.begin + line) * grid_.line_step;
      product.Multiply(frame, ending, call);
    }
  }
}

void Sweep::Run(const Frame& frame, const TensorView& input, const Ending& ending) const {
  const int64_t tasks = geometry_.images * bands_.parts * panels_.parts;
  const Partition shares{tasks, shared_ ? std::min<int64_t>(tasks, 32 * frame.threads.size()) : 1};
  ForEach(frame, shares, [&](int64_t task, int thread) {
    const int64_t band = task / panels_.parts;
    RunTask(frame, input, ending,
            {band / bands_.parts, bands_[band % bands_.parts], panels_[task % panels_.parts], frame.Scratch(thread)});
  });
}

void Sweep::RunLines(const Frame& frame, const TensorView& input, const Ending& ending, int64_t image,
                     Interval lines) const {
  if (flattened_) {
    const int64_t first = std::exchange(image, 0) * flattened_->rows;
    lines = {(first + lines.begin) * flattened_->columns, (first + lines.end) * flattened_->columns};
  }
  const Partition bands = Partition::OfAtMost(lines.size(), bands_.largest());
  for (int64_t index = 0; index < bands.parts; ++index) {
    const Interval band{lines.begin + bands[index].begin, lines.begin + bands[index].end};
    RunTask(frame, input, ending, {image, band, {0, panels_.total}, frame.Scratch(0)});
  }
}

}  // namespace triga::cpu
