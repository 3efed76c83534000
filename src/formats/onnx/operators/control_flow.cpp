#include "formats/onnx/operators.h"

namespace triga::onnx {
namespace {

Expr AsScalar(Expr x) { return !x || x.shape() == Shape() ? x : x.Reshaped({}); }

Exprs ImportBody(const Call& call, std::string_view attribute, Body& body, const Exprs& inputs = {}) {
  return TensorsOf(call.scope().Within(&body).Import(call.GraphOf(attribute), ValuesOf(inputs)));
}

Values ImportIf(const Call& call) {
  // The other branch is often one that these shapes do not fit.
  if (const std::optional<double> known = KnownNumber(call[0])) {
    return call.scope().Within(nullptr).Import(call.GraphOf(*known != 0 ? "then_branch" : "else_branch"), {});
  }
  return ValuesOf(BuildIf(
      call[0], [&](Body& body) { return ImportBody(call, "then_branch", body); },
      [&](Body& body) { return ImportBody(call, "else_branch", body); }));
}

Values ImportLoop(const Call& call) {
  const std::vector<ValueMessage>& declared = call.GraphOf("body").inputs;
  // Without a condition to start from, runtimes still stop when the body's is false.
  const Expr condition = call.Optional(1) ? AsScalar(call[1]) : call.Scalar(DType::kBool, 1);
  return ValuesOf(BuildLoop(AsScalar(call.Optional(0)), condition, call.Inputs(2), [&](Body& body, Exprs inputs) {
    for (size_t index = 0; index < 2 && index < declared.size(); ++index) {
      if (declared[index].shape.rank() == 1) inputs[index] = inputs[index].Unsqueezed(0);
    }
    Exprs outputs = ImportBody(call, "body", body, inputs);
    if (!outputs.empty()) outputs[0] = AsScalar(outputs[0]);
    return outputs;
  }));
}

/// The value at `index` of a list that is zero where it is absent.
int64_t ValueAt(const Ints& values, size_t index) { return index < values.size() ? values[index] : 0; }

/// Scans one set of inputs: the states, and then those that are sliced.
Exprs Scan(const Call& call, const Exprs& inputs, FunctionRef<Exprs(Body&, const Exprs&)> turn) {
  const int64_t states = std::ssize(inputs) - call.Count("num_scan_inputs");
  if (states < 0) InvalidModel("it has fewer inputs than it is to scan");
  const Ints input_axes = call.IntsOf("scan_input_axes");
  const Ints input_directions = call.IntsOf("scan_input_directions", call.IntsOf("directions"));
  Exprs scanned(inputs.begin() + states, inputs.end());
  for (size_t index = 0; index < scanned.size(); ++index) {
    scanned[index] = scanned[index].Moved(ValueAt(input_axes, index), 0);
    if (ValueAt(input_directions, index) != 0) scanned[index] = scanned[index].Reversed(0);
  }
  Exprs results = BuildScan(Exprs(inputs.begin(), inputs.begin() + states), scanned, turn);
  const Ints output_axes = call.IntsOf("scan_output_axes");
  const Ints output_directions = call.IntsOf("scan_output_directions");
  for (size_t index = 0; states + index < results.size(); ++index) {
    Expr& stacked = results[states + index];
    if (ValueAt(output_directions, index) != 0) stacked = stacked.Reversed(0);
    stacked = stacked.Moved(0, ValueAt(output_axes, index));
  }
  return results;
}

/// In opset 8, every input has a batch axis in front, so the scan stands inside another.
Exprs ScanEachOfBatch(const Call& call) {
  if (call.Optional(0)) Unsupported("sequence_lens is not supported; convert the model to opset 9 or later");
  return BuildScan({}, call.Inputs(1), [&](Body& item, const Exprs& inputs) {
    Scope within = call.scope().Within(&item);
    return Scan(call, inputs, [&](Body& body, const Exprs& operands) {
      return TensorsOf(within.Within(&body).Import(call.GraphOf("body"), ValuesOf(operands)));
    });
  });
}

Values ImportScan(const Call& call) {
  if (call.opset() < 9) return ValuesOf(ScanEachOfBatch(call));
  return ValuesOf(Scan(call, call.Inputs(),
                       [&](Body& body, const Exprs& operands) { return ImportBody(call, "body", body, operands); }));
}

constexpr Operator kControlFlowOperators[] = {
    {"If", ImportIf},
    {"Loop", ImportLoop},
    {"Scan", ImportScan, Precision::kAsGiven, "No sequence_lens, which only opset 8 has"},
};

}  // namespace

Family ControlFlowOperators() { return {"Control flow", kControlFlowOperators}; }

}  // namespace triga::onnx
