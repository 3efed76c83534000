#include "formats/onnx/operators/einsum.h"

#include <algorithm>

#include "formats/onnx/call.h"
#include "ir/ops/matmul.h"

namespace triga::onnx {
namespace {

/// The labels that the axes of an ellipsis are given, counted from the right as broadcasting does. None is a letter.
constexpr std::string_view kEllipsisLabels = "0123456789:;";
static_assert(kEllipsisLabels.size() == kMaxRank);

/// A tensor with a label for each axis.
struct Labelled {
  Expr Arranged(std::string_view order) const { return tensor.Transposed(AxesOf(order)); }
  Expr LengthsOf(std::string_view some) const {
    return tensor.Lengths().Gathered(0, IntList(AxesOf(some)).In(tensor.builder()));
  }
  Ints AxesOf(std::string_view some) const {
    Ints axes;
    for (const char label : some) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return axes;
  }

  Expr tensor;
  std::string labels;
};

/// The labels of `from` that are among `others`, or that are not.
std::string Filter(std::string from, std::string_view others, bool among) {
  std::erase_if(from, [&](char label) { return (others.find(label) != std::string_view::npos) != among; });
  return from;
}

/// `term` with its ellipsis, if it has one, spelled out as that many labels.
std::string Spelled(std::string_view term, int64_t ellipsis_axes) {
  std::string labels(term);
  const size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  const auto is_letter = [](char label) { return (label | ' ') >= 'a' && (label | ' ') <= 'z'; };
  if (!std::all_of(labels.begin(), labels.end(), is_letter)) InvalidModel("\"{}\" is not a term of an equation", term);
  if (dots == std::string::npos || ellipsis_axes <= 0) return labels;
  return labels.insert(dots, kEllipsisLabels.substr(kMaxRank - ellipsis_axes));
}

/// Keeps the diagonal of each pair of axes with one label.
Labelled WithoutRepeats(Labelled x) {
  for (auto axis = std::ssize(x.labels) - 1; axis > 0; --axis) {
    const auto first = static_cast<int64_t>(x.labels.find(x.labels[axis]));
    if (first == axis) continue;
    const auto index_along = [&](int64_t along) { return Along(Iota(x.tensor.Length(along)), along, x.tensor); };
    x.tensor = Where(Equal(index_along(first), index_along(axis)), x.tensor, 0).Reduced(ReduceKind::kSum, axis, false);
    x.labels.erase(axis, 1);
  }
  return x;
}

Labelled SummedDownTo(const Labelled& x, std::string_view needed) {
  const std::string summed = Filter(x.labels, needed, false);
  if (summed.empty()) return x;
  return {x.tensor.Reduced(ReduceKind::kSum, x.AxesOf(summed), false), Filter(x.labels, needed, true)};
}

/// x as [batch..., rows, columns].
Expr AsMatrices(const Labelled& x, const std::string& batch, const std::string& rows, const std::string& columns) {
  const Expr arranged = x.Arranged(batch + rows + columns);
  if (rows.size() == 1 && columns.size() == 1) return arranged;
  return arranged.Reshaped({x.LengthsOf(batch), Product(x.LengthsOf(rows)), Product(x.LengthsOf(columns))});
}

/// The product of a and b, summed over the labels that are not `needed`.
Labelled Contract(Labelled a, Labelled b, const std::string& needed) {
  a = SummedDownTo(a, needed + b.labels);
  b = SummedDownTo(b, needed + a.labels);
  const std::string shared = Filter(a.labels, b.labels, true);
  const std::string batch = Filter(shared, needed, true);
  const std::string inner = Filter(shared, needed, false);
  const std::string rows = Filter(a.labels, shared, false);
  const std::string columns = Filter(b.labels, shared, false);
  Expr product = Apply(MatMul{}, {AsMatrices(a, batch, rows, inner), AsMatrices(b, batch, inner, columns)});
  if (rows.size() != 1 || columns.size() != 1) {
    product = product.Reshaped({product.Lengths(0, -2), a.LengthsOf(rows), b.LengthsOf(columns)});
  }
  return {product, batch + rows + columns};
}

/// Without an arrow, the result has the ellipsis and then the letters that occur once, in ASCII order.
std::string ImplicitResult(std::string terms) {
  const std::string all = terms;
  std::erase_if(terms, [&](char label) { return label < 'A' || std::count(all.begin(), all.end(), label) > 1; });
  std::sort(terms.begin(), terms.end());
  return "..." + terms;
}

}  // namespace

Expr Einsum(std::string_view equation, const Exprs& operands) {
  const std::string text = Filter(std::string(equation), " ", false);
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow);
  const std::vector<std::string_view> terms = Split(left, ',');
  if (terms.size() != operands.size()) InvalidModel("\"{}\" does not fit {} inputs", equation, operands.size());

  std::vector<Labelled> factors;
  std::string all_labels;
  int64_t most_ellipsis_axes = 0;
  for (size_t index = 0; index < terms.size(); ++index) {
    const Expr operand = operands[index];
    const int64_t ellipsis_axes = operand.rank() - std::ssize(Spelled(terms[index], 0));
    const std::string labels = Spelled(terms[index], ellipsis_axes);
    if (std::ssize(labels) != operand.rank()) InvalidModel("\"{}\" does not fit {}", terms[index], operand.shape());
    most_ellipsis_axes = std::max(most_ellipsis_axes, ellipsis_axes);
    factors.push_back(WithoutRepeats({operand, labels}));
    all_labels += labels;
  }
  const std::string result =
      Spelled(arrow == std::string::npos ? ImplicitResult(left) : text.substr(arrow + 2), most_ellipsis_axes);
  for (const char label : result) {
    if (all_labels.find(label) == std::string::npos || result.find(label) != result.rfind(label)) {
      InvalidModel("the result of \"{}\" has a label that is repeated, or that no input has", equation);
    }
  }

  Labelled product = factors[0];
  for (size_t index = 1; index < factors.size(); ++index) {
    std::string needed = result;
    for (size_t later = index + 1; later < factors.size(); ++later) needed += factors[later].labels;
    product = Contract(product, factors[index], needed);
  }
  return SummedDownTo(product, result).Arranged(result);
}

}  // namespace triga::onnx
