#include <algorithm>
#include <unordered_set>

#include "ir/ops/conversion.h"
#include "ir/ops/indexing.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// Puts each node between Casts, but lets it read past the Cast of the node before, which then goes unread.
class Widener {
 public:
  bool operator()(Rewriter& rewriter, const Node& node) {
    const auto is_half = [&](TensorId id) { return id != kNone && rewriter[id].dtype == DType::kFloat16; };
    if (node.op.dynamic() || std::none_of(node.inputs.begin(), node.inputs.end(), is_half)) return false;
    // The rows of a table are converted after they are picked.
    if (node.op.Is<Gather>() && rewriter.IsConstant(node.inputs[0])) return false;
    // A Cast to float16 and straight back is there for its rounding.
    if (node.op.Is<Cast>() && !narrowed_.contains(node.inputs[0])) return false;

    Node wide{node.op, node.inputs, {}, node.origins};
    for (TensorId& input : wide.inputs) {
      if (is_half(input)) input = Widened(rewriter, input);
    }
    for (const TensorId output : node.outputs) wide.outputs.push_back(rewriter.AddTensor(rewriter[output]));
    std::vector<TensorId> results = wide.outputs;
    rewriter.Add(std::move(wide));
    for (size_t index = 0; index < results.size(); ++index) {
      if (!is_half(node.outputs[index])) continue;
      results[index] = rewriter.Add(Cast{DType::kFloat16}, {results[index]});
      narrowed_.insert(results[index]);
    }
    return rewriter.Forward(results);
  }

 private:
  static TensorId Widened(Rewriter& rewriter, TensorId id) {
    const Node* cast = rewriter.Producer<Cast>(id);
    if (cast && rewriter[cast->inputs[0]].dtype == DType::kFloat32) return cast->inputs[0];
    return rewriter.Add(Cast{DType::kFloat32}, {id});
  }

  std::unordered_set<TensorId> narrowed_;
};

}  // namespace

Rule WidenHalfPrecision() { return Widener(); }

}  // namespace triga::passes
