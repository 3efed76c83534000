#include "analysis/conform/trial.h"

#include <algorithm>
#include <cmath>

#include "device/shared_buffer.h"
#include "ir/elements.h"
#include "ir/interpreter.h"

namespace triga::conform {
namespace {

constexpr size_t kMarginBytes = 4096;
/// As a float it is an unlikely number, and not NaN, which some kernels would rather not meet in their scratch.
constexpr std::byte kUntouched{0x5b};

std::span<std::byte> BytesOf(const TensorView& view) { return {view.as<std::byte>(), view.bytes()}; }

bool IsUntouched(Bytes bytes) {
  return std::ranges::all_of(bytes, [](std::byte byte) { return byte == kUntouched; });
}

/// How far a result may be off: `absolute`, plus `relative` times the expected value.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// Sums cancel, so the absolute part goes by the largest result.
Tolerance ToleranceFor(const TensorView& expected, const ReadAs<double>& values, size_t nodes, bool fp16) {
  double largest = 0;
  for (int64_t i = 0; i < expected.shape.elements(); ++i) largest = std::max(largest, std::abs(values[i]));
  // In stored units: one step of eight bits for each node that rounds, and a quarter of that with sixteen.
  if (expected.quantization) return {static_cast<double>(nodes) * (SizeOf(expected.dtype) == 1 ? 1 : 64)};
  if (!IsFloat(expected.dtype)) return {};
  return fp16 || expected.dtype == DType::kFloat16 ? Tolerance{5e-3 * largest, 1e-2} : Tolerance{5e-5 * largest, 2e-4};
}

/// A device that computes in fp16 cannot tell other inputs apart, so it is judged on those that it can hold.
void RoundToHalves(const TensorView& input) {
  if (input.dtype != DType::kFloat32) return;
  for (float& value : input.span<float>()) value = static_cast<float>(Half(value));
}

}  // namespace

Trial::Trial(const Case& tried, const Driver& driver, const PreparedRegion& prepared, const TrialOptions& options)
    : region_(*tried.region), options_(options), inputs_(tried.MakeInputs(options.seed, options.length)) {
  std::vector<TensorView> views;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    TensorView input = inputs_[i].view();
    if (options.fp16) RoundToHalves(input);
    input.quantization = region_[region_.inputs[i]].quantization.get();
    views.push_back(placed_.emplace_back(Place(driver, input)).view);
    CopyElements(input, views.back());
  }
  expected_ = Interpret(region_, views);
  bound_ = prepared.Bind(views);

  const std::span<const Shape> shapes = bound_->output_shapes();
  if (shapes.size() != expected_.size()) Fault("it has {} outputs, not {}", shapes.size(), expected_.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    TensorView output = expected_[i].view();
    if (shapes[i] != output.shape) Fault("output {} has the shape {}, not {}", i, shapes[i], output.shape);
    output.quantization = region_[region_.outputs[i]].quantization.get();
    placed_.push_back(Place(driver, output));
  }
  for (const Placed& placed : placed_) {
    locations_.push_back(
        {placed.view.as<std::byte>(), options.memory == Memory::kPlain ? nullptr : placed.buffer.get()});
  }
  scratch_ = AlignedBytes(bound_->scratch_bytes() + kMarginBytes);
}

Trial::Placed Trial::Place(const Driver& driver, TensorView type) const {
  const size_t offset = kMarginBytes + (options_.memory == Memory::kPlain ? SizeOf(type.dtype) : 0);
  const size_t size = offset + type.bytes() + kMarginBytes;
  std::shared_ptr<Buffer> buffer = options_.memory == Memory::kDevice     ? driver.Allocate(size)
                                   : options_.memory == Memory::kImported ? AllocateSharedBuffer(size)
                                                                          : AllocateHostBuffer(size);
  std::fill_n(buffer->data(), buffer->size(), kUntouched);
  type.data = buffer->data() + offset;
  return {std::move(buffer), type};
}

RunContext Trial::Context(ThreadPool& threads, const Cancellation& cancellation) const {
  return {.inputs = std::span(locations_).first(inputs_.size()),
          .outputs = std::span(locations_).subspan(inputs_.size()),
          .scratch = scratch_.data(),
          .threads = threads,
          .cancellation = cancellation};
}

void Trial::Run(ThreadPool& threads, std::vector<KernelTime>* profile) {
  std::ranges::fill(scratch_.span(), kUntouched);
  for (const Placed& output : std::span(placed_).subspan(inputs_.size())) {
    std::ranges::fill(BytesOf(output.view), kUntouched);
  }
  const Cancellation never;
  RunContext context = Context(threads, never);
  context.profile = profile;
  bound_->Run(context);

  if (!IsUntouched(scratch_.span().last(kMarginBytes))) Fault("it wrote past the end of its scratch");
  for (size_t i = 0; i < placed_.size(); ++i) {
    const bool is_input = i < inputs_.size();
    const size_t index = is_input ? i : i - inputs_.size();
    const Buffer& buffer = *placed_[i].buffer;
    const std::span<std::byte> bytes = BytesOf(placed_[i].view);
    if (!IsUntouched({buffer.data(), bytes.data()}) ||
        !IsUntouched({bytes.data() + bytes.size(), buffer.data() + buffer.size()})) {
      Fault("it wrote outside {} {}", is_input ? "input" : "output", index);
    }
    if (is_input && !std::ranges::equal(bytes, BytesOf(inputs_[i].view()))) Fault("it changed input {}", index);
    if (!is_input) CheckValues(index);
  }
}

void Trial::CheckValues(size_t output) const {
  const TensorView& view = placed_[inputs_.size() + output].view;
  const ReadAs<double> actual(view);
  const ReadAs<double> expected(expected_[output].view());
  const Tolerance tolerance = ToleranceFor(view, expected, region_.nodes.size(), options_.fp16);
  const auto is_wrong = [&](int64_t i) {
    return !(std::abs(actual[i] - expected[i]) <= tolerance.absolute + tolerance.relative * std::abs(expected[i]));
  };
  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t i = 0; i < view.shape.elements(); ++i) {
    if (is_wrong(i) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return;
  if (IsUntouched(BytesOf(view))) Fault("it did not write output {}", output);
  Fault("wrong numbers in output {}, {}: {} of them, such as {:.7g} for {:.7g} at element {}", output, view, wrong,
        actual[first], expected[first], first);
}

}  // namespace triga::conform
