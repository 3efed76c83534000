#pragma once

#include "drivers/cpu/program.h"

namespace triga::cpu {

/// Neighbouring layers that run together, a band of lines at a time, so that the tensors between them never leave the
/// cache: the expansion, depthwise convolution and projection of an inverted residual, say.
///
/// Each thread takes a part of the image through all the layers, with no barrier between them, and computes again the
/// few lines that it needs from its neighbours' parts. A tensor that only the stack reads exists only as a *window* in
/// the thread's workspace. Layers address it as if it were whole: they are given the address that line 0 would have.
struct Stack {
  Interval layers;
  Work work;
  std::vector<TensorId> windowed;
  size_t window_bytes = 0;  ///< Their part of one thread's workspace.
};

/// The stacks that are worth making for these shapes, in order.
std::vector<Stack> FindStacks(const Program& program, const Binding& binding);

}  // namespace triga::cpu
