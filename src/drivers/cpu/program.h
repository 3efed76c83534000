#pragma once

#include <memory>

#include "device/driver.h"
#include "drivers/cpu/layer.h"

namespace triga::cpu {

/// Where a tensor's memory is, as far as that is known without shapes.
struct Home {
  enum Kind : uint8_t { kArena, kInput, kOutput, kConstant, kResolved };

  Kind kind = kArena;
  /// The tensor whose memory this one shares, or itself. The other fields are those of that root.
  TensorId root = kNone;
  int index = 0;         ///< Of the region's input or output.
  int last_reader = -1;  ///< The last layer that needs it.
  const std::byte* constant = nullptr;
};

/// A lowered region: everything that its bindings share.
struct Program {
  const Home& HomeOf(TensorId id) const { return homes[homes[id].root]; }

  const Graph& graph;
  const ShapeResolver& resolver;
  const Kernels& kernels;
  int threads = 1;
  std::vector<std::unique_ptr<Layer>> layers;
  std::vector<Home> homes;  ///< By TensorId.
  std::vector<Nest> nests;  ///< The same.
};

/// Binds each layer, and gives every tensor and workspace its place in one arena.
std::unique_ptr<BoundRegion> BindProgram(const Program& program, std::span<const TensorView> inputs);

}  // namespace triga::cpu
