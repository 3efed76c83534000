#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// Exporters write 1/6 to six or seven digits. Constants inside a gate may have been through float16, and matter less.
constexpr double kTolerance = 1e-5;
constexpr double kHalfTolerance = 2.5e-4;
constexpr int kDeepestPolynomial = 6;

// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

constexpr double kGeluTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr Cubic kX = {0, 1};
constexpr Cubic kGeluArgument = {0, 1 / std::numbers::sqrt2};
constexpr Cubic kGeluTanhArgument = {0, kGeluTanhSlope, 0, kGeluTanhSlope * 0.044715};

bool IsNear(double value, double expected, double tolerance = kTolerance) {
  return std::abs(value - expected) <= tolerance * std::abs(expected);
}

bool IsNear(const Cubic& value, const Cubic& expected, double tolerance = kTolerance) {
  const auto is_near = [&](double a, double b) { return IsNear(a, b, tolerance); };
  return std::equal(value.begin(), value.end(), expected.begin(), is_near);
}

Cubic Scaled(Cubic polynomial, double scale, double offset) {
  for (double& coefficient : polynomial) coefficient *= scale;
  polynomial[0] += offset;
  return polynomial;
}

std::optional<Cubic> Multiplied(const Cubic& a, const Cubic& b) {
  Cubic product = {};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (i + j < product.size()) {
        product[i + j] += a[i] * b[j];
      } else if (a[i] * b[j] != 0) {
        return {};
      }
    }
  }
  return product;
}

// Tensor `id` as a polynomial in `x`, if a few nodes make it one.
std::optional<Cubic> AsCubic(const Rewriter& rewriter, TensorId id, TensorId x, int depth = 0) {
  if (id == x) return kX;
  if (depth == kDeepestPolynomial) return {};
  if (const std::optional<Affine> step = AffineStep(rewriter, id)) {
    const std::optional<Cubic> base = AsCubic(rewriter, step->base, x, depth + 1);
    return base ? std::optional(Scaled(*base, step->scale, step->offset)) : std::nullopt;
  }
  if (const Node* power = BinaryProducer(rewriter, id, BinaryKind::kPow)) {
    const bool is_cube = power->inputs[0] == x && ConstantScalar(rewriter, power->inputs[1]) == 3.0f &&
                         BroadcastsTo(rewriter[power->inputs[1]].shape, rewriter[x].shape);
    return is_cube ? std::optional(Cubic{0, 0, 0, 1}) : std::nullopt;
  }
  const Node* sum = BinaryProducer(rewriter, id, BinaryKind::kAdd);
  const Node* node = sum ? sum : BinaryProducer(rewriter, id, BinaryKind::kMul);
  std::optional<Cubic> a = node ? AsCubic(rewriter, node->inputs[0], x, depth + 1) : std::nullopt;
  const std::optional<Cubic> b = a ? AsCubic(rewriter, node->inputs[1], x, depth + 1) : std::nullopt;
  if (!b) return {};
  if (!sum) return Multiplied(*a, *b);
  for (size_t power = 0; power < b->size(); ++power) (*a)[power] += (*b)[power];
  return a;
}

// The activation that is x * (scale * function(argument(x)) + offset).
std::optional<FunctionKind> GatedActivation(const Function& function, const Cubic& argument, double scale,
                                            double offset) {
  using enum FunctionKind;
  constexpr Cubic kHardSwishGate = {0.5, 1.0 / 6};
  if (IsNear(scale, 0.5) && IsNear(offset, 0.5)) {
    if (function.kind == kErf && IsNear(argument, kGeluArgument, kHalfTolerance)) return kGelu;
    if (function.kind == kTanh && IsNear(argument, kGeluTanhArgument, kHalfTolerance)) return kGeluTanh;
  }
  if (offset != 0) return {};
  if (function.kind == kSigmoid && IsNear(scale, 1) && IsNear(argument, kX)) return kSilu;
  if (function.kind == kHardSigmoid && IsNear(scale, 1) &&
      IsNear(Scaled(argument, function.alpha, function.beta), kHardSwishGate, kHalfTolerance)) {
    return kHardSwish;
  }
  if (function.kind == kClamp && function.alpha == 0 && scale > 0 && IsNear(function.beta * scale, 1) &&
      IsNear(Scaled(argument, scale, 0), kHardSwishGate)) {
    return kHardSwish;
  }
  return {};
}

bool RecognizeGated(Rewriter& rewriter, const Node& node, const Affine& outer) {
  const Node* product = BinaryProducer(rewriter, outer.base, BinaryKind::kMul);
  if (!product || (product != &node && !rewriter.ReadOnce(outer.base))) return false;
  for (int side = 0; side < 2; ++side) {
    const Affine value = MatchAffine(rewriter, product->inputs[side]);
    const Affine gate = MatchAffine(rewriter, product->inputs[1 - side]);
    const Node* unary = rewriter.Producer<Unary>(gate.base);
    if (value.offset != 0 || !unary || !ComputesInFloat(rewriter, *unary, 1)) continue;
    const std::optional<Cubic> argument = AsCubic(rewriter, unary->inputs[0], value.base);
    if (!argument) continue;
    const double scale = outer.scale * value.scale;
    const std::optional<FunctionKind> kind =
        GatedActivation(unary->op.As<Unary>()->function, *argument, scale * gate.scale, scale * gate.offset);
    if (kind) return rewriter.Become(Unary{{*kind}}, {value.base}, unary);
  }
  return false;
}

// scale * clamp(a * x + b, 0, 1 / scale)
bool RecognizeHardSigmoid(Rewriter& rewriter, const Node& node, const Affine& outer) {
  const Node* clamp = UnaryProducer(rewriter, outer.base, FunctionKind::kClamp);
  if (!clamp || (clamp != &node && !rewriter.ReadOnce(outer.base))) return false;
  const Function& bounds = clamp->op.As<Unary>()->function;
  const Affine inner = MatchAffine(rewriter, clamp->inputs[0]);
  if (bounds.alpha != 0 || outer.scale <= 0 || !IsNear(bounds.beta * outer.scale, 1) || inner.offset == 0) return false;
  const Function function{FunctionKind::kHardSigmoid, static_cast<float>(inner.scale * outer.scale),
                          static_cast<float>(inner.offset * outer.scale)};
  return rewriter.Become(Unary{function}, {inner.base}, clamp);
}

}  // namespace

bool RecognizeActivation(Rewriter& rewriter, const Node& node) {
  if (!node.op.Is<Binary>() && !node.op.Is<Unary>()) return false;
  const Affine outer = MatchAffine(rewriter, node.outputs[0], true);
  return outer.offset == 0 && (RecognizeGated(rewriter, node, outer) || RecognizeHardSigmoid(rewriter, node, outer));
}

}  // namespace triga::passes
