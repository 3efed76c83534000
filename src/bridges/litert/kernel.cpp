#include "bridges/litert/kernel.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "bridges/litert/graph.h"

namespace triga::bridge {
namespace {

/// Fixed shapes suit more devices, and let LiteRT plan its memory, but each new one means packing the weights again.
constexpr int kMostFixedOpenings = 3;

void Resize(litert::Context& context, litert::Tensor& tensor, const Tensor& like) {
  const std::span<const int64_t> shape(like.shape, like.rank);
  if (std::any_of(shape.begin(), shape.end(), [](int64_t length) { return length > INT32_MAX; })) {
    throw Error(TRIGA_LIMIT_EXCEEDED, "an axis of an output is too long for LiteRT");
  }
  auto* array = static_cast<int32_t*>(std::malloc((1 + shape.size()) * sizeof(int32_t)));
  if (array == nullptr) throw std::bad_alloc();
  array[0] = like.rank;
  std::copy(shape.begin(), shape.end(), array + 1);
  RequireHostSuccess(context.resize_tensor(&context, &tensor, reinterpret_cast<litert::IntArray*>(array)));
}

}  // namespace

bool Kernel::FitsInputs() const {
  return std::all_of(draft_.inputs.begin(), draft_.inputs.end(), [&](int32_t input) {
    const Int32s& declared = draft_.tensors.at(input).shape;
    const std::span<const int32_t> actual = context_.tensors[input].shape->values();
    return std::equal(declared.begin(), declared.end(), actual.begin(), actual.end(),
                      [](int32_t wanted, int32_t length) { return wanted == -1 || wanted == length; });
  });
}

void Kernel::Open(bool generalize) {
  part_.reset();
  for (const int32_t input : draft_.inputs) {
    Int32s& shape = draft_.tensors.at(input).shape;
    const Int32s former = std::exchange(shape, ValuesOf(context_.tensors[input].shape));
    if (!generalize || former.size() != shape.size()) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != former[axis]) shape[axis] = -1;
    }
  }
  try {
    part_.emplace(OpenCutOut(draft_.Write(), settings_), settings_);
  } catch (const Error&) {
    if (!generalize) throw;
    Open(/*generalize=*/false);
  }
}

void Kernel::Prepare() {
  if (draft_.outputs.empty()) return;
  if (!part_ || !FitsInputs()) Open(++openings_ > kMostFixedOpenings);
  for (size_t index = 0; index < draft_.outputs.size(); ++index) {
    litert::Tensor& output = context_.tensors[draft_.outputs[index]];
    if (const Tensor* fixed = part_->FixedOutput(index)) {
      Resize(context_, output, *fixed);
    } else if (output.allocation != litert::Allocation::kDynamic) {
      output.allocation = litert::Allocation::kDynamic;
      output.data = nullptr;
    }
  }
}

void Kernel::Invoke() {
  if (part_) part_->Run(*this);
}

void Kernel::Describe(size_t input, Tensor& tensor) {
  const litert::Tensor& given = context_.tensors[draft_.inputs[input]];
  SetShape(tensor, given.shape->values());
  tensor.data = given.data;
  tensor.size = given.bytes;
}

void* Kernel::Allocate(size_t output, const Tensor& tensor) {
  litert::Tensor& result = context_.tensors[draft_.outputs[output]];
  if (result.allocation == litert::Allocation::kDynamic) Resize(context_, result, tensor);
  if (result.bytes != tensor.size || (result.data == nullptr && tensor.size > 0)) {
    throw Error(TRIGA_INVALID_ARGUMENT, "LiteRT has not allocated an output; call AllocateTensors first");
  }
  return result.data;
}

}  // namespace triga::bridge
