#include <algorithm>

#include "base/clock.h"
#include "drivers/cpu/driver.h"
#include "drivers/cpu/instruction_sets.h"
#include "drivers/reference/driver.h"
#include "formats/onnx/reader.h"
#include "formats/package/flat.h"
#include "formats/package/pieces.h"
#include "formats/package/preamble.h"
#include "formats/tflite/reader.h"
#include "fuzz/targets.h"
#include "header_generated.h"
#include "ir/elements.h"
#include "ir/fit.h"
#include "passes/optimize.h"
#include "runtime/request.h"

namespace triga::fuzz {
namespace {

/// A model with larger tensors is prepared but not run, since it may take long and be right to.
constexpr int64_t kMostElementsRun = 1 << 15;
/// A loop may never end.
constexpr double kRunSeconds = 0.05;

bool IsSmall(const Shape& shape) { return ExtentOf(shape) <= kMostElementsRun; }

/// Small whole numbers, which are also fair indices and lengths.
Array InputFor(const TensorInfo& info, int64_t unknown_length) {
  Shape shape = info.shape.ranked() ? info.shape : Shape::Filled(unknown_length, kUnknown);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == kUnknown) shape[axis] = unknown_length;
  }
  if (!IsSmall(shape)) Fail(ErrorCode::kLimit, "an input is too large to fuzz with");
  Ints values(shape.elements());
  for (size_t index = 0; index < values.size(); ++index) values[index] = static_cast<int64_t>((index + 1) % 3);
  Array input(info.dtype, shape);
  CastElements({DType::kInt64, shape, values.data()}, input.view());
  return input;
}

void RunOnce(const Session& session, Request& request, int64_t unknown_length) try {
  std::vector<Array> inputs;
  for (const TensorInfo& info : session.inputs()) {
    inputs.push_back(InputFor(info, unknown_length));
    request.SetInput(inputs.size() - 1, inputs.back().view());
  }
  Cancellation deadline;
  deadline.SetDeadline(Now() + kRunSeconds);
  // Copying shows the sanitizer an output that is shorter than its shape.
  for (const TensorView& output : request.Run({.cancellation = &deadline})) Array::Copy(output);
} catch (const Error& error) {
  if (error.code() == ErrorCode::kInternal) throw;
}

void PrepareAndRun(Model model, std::shared_ptr<const Driver> driver, SessionOptions options = {}) {
  const bool small = std::ranges::all_of(model.graph.tensors, IsSmall, &Tensor::shape);
  options.threads = 1;
  const Session session(std::move(model), {std::move(driver)}, std::move(options));
  if (!small) return;
  Request request(session);
  for (const int64_t unknown_length : {1, 4}) RunOnce(session, request, unknown_length);
}

/// So that small models are stacked too.
std::unique_ptr<Driver> CpuWithSmallCache() {
  static const cpu::Kernels kKernels = [] {
    cpu::Kernels kernels = cpu::RunnableKernels().back();
    kernels.cache_bytes = 2 << 10;
    return kernels;
  }();
  return cpu::DriverOver(kKernels);
}

void UseReadModel(Model model) {
  PrepareAndRun(model, reference::OpenDriver({}));
  Optimize(model.graph);
  PrepareAndRun(std::move(model), CpuWithSmallCache());
}

void MendSegments(const Blob& file, const Blob& header) {
  const auto& stored = *package::VerifiedRoot<package::schema::Header>(header, "the header").segments();
  for (uint32_t index = 0; index < stored.size(); ++index) {
    package::schema::Segment segment;
    auto* place = const_cast<uint8_t*>(stored.Data()) + index * sizeof segment;
    std::memcpy(&segment, place, sizeof segment);
    segment = {segment.offset(), segment.size(),
               package::SegmentChecksum(file.Slice(segment.offset(), segment.size()))};
    std::memcpy(place, &segment, sizeof segment);
  }
}

/// A copy of a package with the checksums that its bytes now have.
Blob Mended(const Blob& original) {
  Blob file = Blob::Copy(original.bytes());
  package::Preamble preamble;
  auto* start = const_cast<std::byte*>(file.Slice(0, sizeof preamble).bytes().data());
  std::memcpy(&preamble, start, sizeof preamble);
  const Blob header = file.Slice(preamble.header_offset, preamble.header_size);
  MendSegments(file, header);
  preamble.header_checksum = Hash(header.bytes());
  preamble.checksum = preamble.Checksum();
  std::memcpy(start, &preamble, sizeof preamble);
  return file;
}

}  // namespace

void TryOnnx(const Blob& input) { UseReadModel(onnx::Read(input, /*folder=*/"")); }

void TryTflite(const Blob& input) { UseReadModel(tflite::Read(input)); }

void TryPackage(const Blob& input) {
  const package::Package package = package::Read(Mended(input));
  PrepareAndRun(package.model, reference::OpenDriver({}));
  PrepareAndRun(package.model, CpuWithSmallCache(), {.extras = package.extras});
}

}  // namespace triga::fuzz
