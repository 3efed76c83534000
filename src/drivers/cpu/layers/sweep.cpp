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
  auto& [images, y, x, channels] = geometry_;
  const bool is_dense = grid.line_step == x.output * grid.pixel_step && grid.image_step == y.output * grid.line_step;
  if (IsPointwise(y) && IsPointwise(x) && is_dense) {
    const int64_t pixels = images * geometry.output_pixels();
    geometry_ = {.y = {pixels, pixels}, .channels = channels};
    grid_.line_step = grid.pixel_step;
  }
  const bool runs_are_contiguous = filter.groups.size() == 1 || filter.taps_per_run == 1;
  staged_ = !(StaysInside(y) && StaysInside(x) && runs_are_contiguous && first_product().reads_in_place());
  pixel_step_ = staged_ ? group_channels() : channels;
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
  const auto& [images, y, x, channels] = geometry_;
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
  const auto& [images, y, x, channels] = geometry_;
  const Product& product = first_product();
  const int64_t line_bytes = std::max<int64_t>(1, y.stride * line_step_ * product.staged_size());
  const auto weight_bytes = static_cast<int64_t>(product.weight_bytes());
  // A staged band takes memory in every thread, so it is only as tall as the size of the weights warrants.
  const int64_t band_bytes =
      staged_ ? std::clamp(weight_bytes / 4, kLeastStagedBandBytes, kTallBandBytes) : kTallBandBytes;
  const int64_t tall_band = band_bytes / line_bytes;
  const int64_t short_band = std::max(CeilDiv(kShortBandRows, x.output), staged_ ? 2 * Reach(y, 1) / y.stride : 1);
  bands_ = Partition::OfAtMost(y.output, weight_bytes <= kResidentWeightBytes ? short_band : tall_band);
  panels_ = {product.panels().count(), 1};

  // Threads share out whichever operand is the larger, so that each reads only its part of it.
  const double cycles = operations() / (4 * binding.kernels.lanes) + static_cast<double>(weight_bytes) / kBytesPerCycle;
  const int threads = UsefulThreads(cycles, binding.threads);
  shared_ = threads > 1;
  if (threads == 1 || images * std::ssize(filter_->groups) >= 4 * threads) return;
  const bool panels_divide = panels_.total % threads == 0 || panels_.total >= 4 * threads;
  if (y.output < threads || (panels_divide && weight_bytes > y.output * line_bytes)) {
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
  const auto& [images, y, x, channels] = geometry_;
  return 2.0 * static_cast<double>(images * geometry_.output_pixels()) *
         static_cast<double>(y.kernel * x.kernel * channels * first_product().panels().columns);
}

/// `image` starts at the group's first channel, and its step is the size of an element.
void Sweep::Stage(const Frame& frame, const Product& product, Rows<const std::byte> image, Interval lines,
                  std::byte* to) const {
  const auto& [images, y, x, channels] = geometry_;
  const auto zeros = [&](int64_t count) {
    if (count > 0) product.StageZeros(frame, to, count);
    to += count * product.staged_size();
  };
  const auto copy = [&](int64_t pixel, int64_t pixels) {
    const int64_t together = pixel_step_ == channels ? pixels : 1;
    for (const int64_t end = pixel + pixels; pixel < end; pixel += together) {
      product.Stage(image.data + pixel * channels * image.step, to, together * pixel_step_);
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

void Sweep::Run(const Frame& frame, const TensorView& input, const Ending& ending) const {
  const WindowAxis& y = geometry_.y;
  const WindowAxis& x = geometry_.x;
  const auto groups = std::ssize(filter_->groups);
  const auto element = static_cast<int64_t>(SizeOf(input.dtype));
  const int64_t tasks = geometry_.images * bands_.parts * groups * panels_.parts;
  const auto run_task = [&](int64_t task, int thread) {
    const int64_t group = task / panels_.parts % groups;
    const int64_t band = task / panels_.parts / groups;
    const int64_t image = band / bands_.parts;
    const Interval lines = bands_[band % bands_.parts];
    const Product& product = *filter_->groups[group];

    const std::byte* from =
        input.as<std::byte>() +
        (image * geometry_.input_pixels() * geometry_.channels + group * group_channels()) * element;
    if (staged_) {
      Stage(frame, product, {from, element}, lines, frame.Scratch(thread));
      from = frame.Scratch(thread);
    } else {
      from += ((lines.begin * y.stride - y.before) * line_step_ - x.before * pixel_step_) * element;
    }
    ProductCall call{.a = {from, x.stride * pixel_step_, runs_.data(), static_cast<int>(runs_.size()), x.output,
                           y.stride * line_step_},
                     .rows = lines.size() * x.output,
                     .panels = panels_[task % panels_.parts],
                     .out_offset = grid_.first + image * grid_.image_step + lines.begin * grid_.line_step +
                                   group * product.panels().columns,
                     .out_step = x.output == 1 ? grid_.line_step : grid_.pixel_step,
                     .scratch = frame.Scratch(thread) + staging_bytes_};
    if (grid_.line_step == x.output * call.out_step) return product.Multiply(frame, ending, call);

    call.rows = x.output;
    for (int64_t line = 0; line < lines.size(); ++line, call.out_offset += grid_.line_step) {
      call.a.data = from + line * call.a.line_step * product.staged_size();
      product.Multiply(frame, ending, call);
    }
  };
  ForEach(frame, {tasks, shared_ ? std::min<int64_t>(tasks, 32 * frame.threads.size()) : 1}, run_task);
}

}  // namespace triga::cpu
