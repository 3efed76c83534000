#pragma once

#include "passes/rewriter.h"

// Every rewrite, under the name of the file that has it. Each is a Rule, or makes one that remembers things for the
// length of one sweep.
namespace triga::passes {

// constants.cpp
/// Computes nodes that read only constants, but leaves the Cast that dequantizes a weight.
bool FoldConstants(Rewriter& rewriter, const Node& node);
/// Gives float weights to the nodes that still compute in float.
bool DequantizeWeights(Rewriter& rewriter, const Node& node);

// no_ops.cpp
bool RemoveNoOp(Rewriter& rewriter, const Node& node);

// common_subexpressions.cpp
Rule MergeCommonSubexpressions();
/// Reads a shape from the first tensor that has it, so that what each layer computes from lengths alone is merged too.
Rule MergeEqualShapes();

// reshapes.cpp
/// Merges chains, and replaces a target shape that is computed in every run by a constant.
bool SimplifyReshape(Rewriter& rewriter, const Node& node);

// control_flow.cpp
bool InlineConstantIf(Rewriter& rewriter, const Node& node);
/// Moves constant operands into the bodies of an If or a Loop, optimizes those, and drops the operands left unread.
bool OptimizeBodies(Rewriter& rewriter, const Node& node);

// half_precision.cpp
/// Makes float16 arithmetic float32, with Casts only at the edges.
Rule WidenHalfPrecision();

// functions.cpp
/// Gives powers, reciprocals, Min, Max and PRelu with a constant scalar their plainest form.
bool SimplifyFunction(Rewriter& rewriter, const Node& node);

// activations.cpp
/// Finds hard sigmoid, hard swish, SiLU and GELU in their decomposed forms.
bool RecognizeActivation(Rewriter& rewriter, const Node& node);

// normalizations.cpp
/// Finds layer, instance and RMS norms in their decomposed forms.
bool RecognizeNormalization(Rewriter& rewriter, const Node& node);
bool FuseScaleIntoNormalization(Rewriter& rewriter, const Node& node);
/// Lets a group norm keep its spatial axes, so that it can change its layout.
bool UnflattenGroupNorm(Rewriter& rewriter, const Node& node);

// softmax.cpp
/// Finds softmax and its logarithm in their decomposed forms.
bool RecognizeSoftmax(Rewriter& rewriter, const Node& node);

// attention.cpp
bool RecognizeAttention(Rewriter& rewriter, const Node& node);

// resize_axes.cpp
/// Leaves a Resize with only the axes that it changes, in order.
bool NarrowResize(Rewriter& rewriter, const Node& node);

// transposes.cpp
/// Joins two Transposes, unless others read the first.
bool MergeTransposes(Rewriter& rewriter, const Node& node);
bool FuseTransposeIntoMatMul(Rewriter& rewriter, const Node& node);
/// For a Transpose that moves only axes of length 1.
bool ReplaceTransposeByReshape(Rewriter& rewriter, const Node& node);

// fuse_affine.cpp
/// Moves a factor or a term for each channel, as of a batch norm, into the weights and bias before it.
bool FuseAffine(Rewriter& rewriter, const Node& node);

// fuse_activation.cpp
bool FuseActivation(Rewriter& rewriter, const Node& node);

// fuse_padding.cpp
bool FusePadding(Rewriter& rewriter, const Node& node);

// quantized.cpp
/// Removes the Reinterprets and Casts between quantized tensors, and moves those that remain past data movement.
bool SimplifyConversion(Rewriter& rewriter, const Node& node);
/// Makes a node between dequantized operands and a Quantize work on the quantized tensors themselves.
bool CollapseQuantized(Rewriter& rewriter, const Node& node);

}  // namespace triga::passes
