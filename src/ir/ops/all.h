#pragma once

#include "ir/ops/append.h"
#include "ir/ops/attention.h"
#include "ir/ops/bit_cast.h"
#include "ir/ops/block_matmul.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/custom.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/frame.h"
#include "ir/ops/indexing.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/numerical.h"
#include "ir/ops/pool.h"
#include "ir/ops/precompiled.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/resize.h"
#include "ir/ops/sampling.h"
#include "ir/ops/search.h"

namespace triga {

template <class... Ops>
struct OpList {};

/// The one list of the IR's operators.
using AllOps = OpList<Accumulate, Append, ArgExtreme, Attention, Binary, BitCast, BlockMatMul, Cast, Compare, Concat,
                      Conv, ConvTranspose, Custom, Determinant, Expand, Fourier, Gather, GatherElements, GatherND,
                      GridSample, If, IntegerConv, IntegerMatMul, Loop, MatMul, NonMaxSuppression, NonZero, Normalize,
                      Pad, Pool, Precompiled, Quantize, Random, Range, ReadFrame, Recurrent, Reduce, Reinterpret,
                      Reshape, Resize, RoiAlign, ScatterElements, ScatterND, Select, ShapeOf, Slice, Softmax, Squeeze,
                      Tile, TopK, Transpose, Unary, Unique, Unsqueeze>;

}  // namespace triga
