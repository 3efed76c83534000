#include "drivers/opencl/lowering/chain.h"
#include "drivers/opencl/lowering/operators.h"
#include "ir/ops/conversion.h"

namespace triga::opencl {
namespace {

/// Adds the steps of `node`, whose input number `running` is what the chain has computed so far.
void Extend(Chain& chain, Planner& planner, const Node& node, int running) {
  if (const auto* unary = node.op.As<Unary>()) {
    chain.Apply(unary->function);
  } else if (const auto* binary = node.op.As<Binary>()) {
    chain.Apply(binary->kind, planner.Read(node.inputs[1 - running]), running == 1).Apply(binary->activation);
  } else if (const auto* compare = node.op.As<Compare>()) {
    chain.Compare(compare->relation, planner.Read(node.inputs[1]));
  } else {
    chain.Select(planner.Read(node.inputs[0]), planner.Read(node.inputs[2]));
  }
}

}  // namespace

void LowerElementwise(Planner& planner, const Node& node) {
  const int running = node.op.Is<Select>() ? 1 : 0;
  Chain chain(planner.Read(node.inputs[running]));
  Extend(chain, planner, node, running);

  // Integers wrap only when they are stored, so each of their nodes stays on its own.
  TensorId result = node.outputs[0];
  while (IsFloat(planner.TypeOf(result).dtype) && chain.HasRoom()) {
    const Node* follower = planner.Follower(result);
    if (!follower || !(follower->op.Is<Unary>() || follower->op.Is<Binary>())) break;
    Extend(chain, planner, *follower, follower->inputs[0] == result ? 0 : 1);
    planner.Absorb(*follower);
    result = follower->outputs[0];
  }
  const Value y = planner.TemporaryFor(result);
  chain.StoreIn(planner, y);
  planner.Write(result, y);
}

void LowerCast(Planner& planner, const Node& node) {
  const Value x = planner.Read(node.inputs[0]);
  const DType to = node.op.As<Cast>()->to;
  if (x.dtype == to || (x.dtype == DType::kFloat16 && to == DType::kFloat32)) return planner.Write(node.outputs[0], x);
  const Value y = planner.Temporary(to, x.shape);
  Chain(x).CastInto(planner, y);
  planner.Write(node.outputs[0], y);
}

}  // namespace triga::opencl
