#include "ir/ops/precompiled.h"

#include <algorithm>

#include "ir/ops/rules.h"

namespace triga {
namespace {

/// Removes `count` shapes from the front of `numbers`.
std::vector<Shape> TakeListedShapes(std::span<const int64_t>& numbers, size_t count) {
  std::vector<Shape> shapes;
  while (shapes.size() < count) {
    if (numbers.empty() || numbers[0] < 0 || numbers[0] >= std::ssize(numbers))
      InvalidModel("its shapes are cut short");
    const std::span lengths = numbers.subspan(1, numbers[0]);
    if (std::ranges::any_of(lengths, [](int64_t length) { return length < 1; }))
      InvalidModel("it lists an empty shape");
    shapes.emplace_back(lengths);
    numbers = numbers.subspan(1 + lengths.size());
  }
  return shapes;
}

bool FitsListedShape(const TensorView& input, const Shape& listed) { return Compatible(input.shape, listed); }

}  // namespace

void Precompiled::Infer(Operands in, OutputTypes out) const {
  std::vector<Shape> results;
  for (std::span<const int64_t> rest = shapes; !rest.empty();) {
    const std::vector<Shape> inputs = TakeListedShapes(rest, in.size());
    const std::vector<Shape> outputs = TakeListedShapes(rest, out.size());
    if (!std::ranges::equal(in, inputs, FitsListedShape)) continue;
    if (results.empty()) results = outputs;
    for (size_t index = 0; index < outputs.size(); ++index) {
      if (outputs[index].rank() != results[index].rank()) InvalidModel("output {} has several ranks", index);
      results[index] = Either(results[index], outputs[index]);
    }
  }
  if (results.empty()) InvalidModel("its program was not made for {}", Join(in));
  for (size_t index = 0; index < out.size(); ++index) SetOutput(out, index, DType::kFloat32, results[index]);
}

void Precompiled::Evaluate(Operands, Operands) const { Unsupported("only {} can run a program made for it", device); }

}  // namespace triga
