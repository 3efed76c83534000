#include "passes/optimize.h"

#include "passes/cleanup.h"
#include "passes/layout/sink.h"
#include "passes/rules.h"

namespace triga {
namespace passes {
namespace {

// A sweep follows a chain to its end, so another is needed only for the nodes that rules add.
constexpr int kMostSweeps = 8;

// Sweeps with the rules that only ever shrink a graph, and with `more`, until nothing changes.
void Settle(Rewriter& rewriter, const std::vector<Rule>& more) {
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    std::vector<Rule> rules = {FoldConstants,   InlineConstantIf, SimplifyConversion, MergeTransposes,
                               SimplifyReshape, SimplifyFunction, NarrowResize,       RemoveNoOp};
    rules.insert(rules.end(), more.begin(), more.end());
    rules.push_back(MergeEqualShapes());
    rules.push_back(MergeCommonSubexpressions());
    if (!rewriter.Sweep(rules)) return;
  }
}

}  // namespace
}  // namespace passes

void Optimize(Graph& graph) {
  using namespace passes;  // NOLINT(google-build-using-namespace)
  Rewriter rewriter(graph);
  // Before folding, which would copy a weight only to transpose it.
  rewriter.Sweep({WidenHalfPrecision(), FuseTransposeIntoMatMul});
  Settle(rewriter, {});
  // Before anything is moved or fused, while the patterns are as exporters write them.
  Settle(rewriter,
         {RecognizeActivation, RecognizeNormalization, UnflattenGroupNorm, RecognizeSoftmax, RecognizeAttention});
  SinkTransposes(graph);
  std::vector<Rule> fusions = {ReplaceTransposeByReshape,  FuseTransposeIntoMatMul, FusePadding,      FuseAffine,
                               FuseScaleIntoNormalization, FuseActivation,          CollapseQuantized};
  Settle(rewriter, fusions);
  // Only now is it known which weights feed no quantized node.
  if (rewriter.Sweep({DequantizeWeights, FoldConstants, OptimizeBodies})) Settle(rewriter, fusions);
  Compact(graph);
}

}  // namespace triga
