#include <utility>

#include "ir/builder.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

using Body = std::shared_ptr<const Graph>;

/// Finding the shapes that a loop carries infers its body several times, which nesting multiplies. Deeper loops are
/// inferred once, with nothing assumed.
constexpr int kDeepestSearchedLoop = 2;

void InferAtDepth(Graph& graph, int depth);

/// `body` with its inputs from `first` on given `shapes`. Null if it cannot run on those, which is a fault only if it
/// is ever asked to.
Body Specialized(const Graph& body, size_t first, const std::vector<Shape>& shapes, int depth) {
  if (body.inputs.size() != first + shapes.size()) return nullptr;
  auto copy = std::make_shared<Graph>(body);
  for (size_t index = 0; index < shapes.size(); ++index) (*copy)[copy->inputs[first + index]].shape = shapes[index];
  try {
    InferAtDepth(*copy, depth + 1);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidModel) throw;
    return nullptr;
  }
  return copy;
}

std::vector<Shape> OperandShapes(const Graph& graph, const Node& node, size_t first) {
  std::vector<Shape> shapes;
  for (size_t index = first; index < node.inputs.size(); ++index) {
    shapes.push_back(node.inputs[index] == kNone ? Shape::Unranked() : graph[node.inputs[index]].shape);
  }
  return shapes;
}

If SpecializedIf(If op, const std::vector<Shape>& shapes, int depth) {
  for (Body* branch : {&op.then_branch, &op.else_branch}) {
    if (Body specialized = *branch ? Specialized(**branch, 0, shapes, depth) : nullptr) *branch = specialized;
  }
  return op;
}

/// Starts from the shapes of the first turn, and forgets whatever a turn may change until nothing more does.
Loop SpecializedLoop(Loop op, std::vector<Shape> shapes, int depth) {
  if (!op.body || op.carried < 0 || op.carried > std::ssize(shapes) || op.carried >= std::ssize(op.body->outputs)) {
    return op;
  }
  if (depth > kDeepestSearchedLoop) std::fill_n(shapes.begin(), op.carried, Shape::Unranked());
  while (const Body body = Specialized(*op.body, Loop::kFirstCarried, shapes, depth)) {
    bool settled = true;
    for (int64_t index = 0; index < op.carried; ++index) {
      const Shape either = Either(shapes[index], (*body)[body->outputs[1 + index]].shape);
      settled = std::exchange(shapes[index], either) == either && settled;
    }
    if (settled) return {body, op.carried};
  }
  return op;
}

void InferAtDepth(Graph& graph, int depth) {
  Builder builder(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    try {
      if (const auto* choice = node.op.As<If>()) {
        node.op = SpecializedIf(*choice, OperandShapes(graph, node, 1), depth);
      } else if (const auto* loop = node.op.As<Loop>()) {
        node.op = SpecializedLoop(*loop, OperandShapes(graph, node, Loop::kFirstCarried), depth);
      }
      builder.Append(node);
    } catch (const Error& error) {
      throw error.At(ToString(node));
    }
  }
}

}  // namespace

void InferShapes(Graph& graph) { InferAtDepth(graph, 0); }

}  // namespace triga
