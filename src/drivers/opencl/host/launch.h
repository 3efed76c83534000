#pragma once

#include <array>
#include <variant>

#include "drivers/opencl/host/target.h"
#include "ir/graph.h"

namespace triga::opencl {

/// Memory on the device. A temporary has none until the whole region is planned.
struct Block {
  size_t bytes = 0;
  Memory memory;
  Memory image;  ///< If set, kernels get this view of `memory`.
};

/// Stands for a kernel's `local` parameter, whose size is the Grid's.
struct LocalMemory {};

/// One of the structs of kernels/arguments.h.
struct ByValue {
  template <class Struct>
  explicit ByValue(const Struct& value) : bytes(reinterpret_cast<const char*>(&value), sizeof value) {}

  std::string bytes;
};

using Argument = std::variant<ByValue, std::shared_ptr<Block>, LocalMemory>;

/// How a kernel's work is divided: what tuning chooses.
struct Tiling {
  bool operator==(const Tiling&) const = default;

  std::array<int, 3> group{kGroupSize, 1, 1};
  int rows = 0;  ///< With `vectors`, the results of one item; 0 for a kernel that has no such choice.
  int vectors = 0;
};

struct Grid {
  /// `count` items in a line.
  static Grid Of(int64_t count) { return {.items = {count, 1, 1}}; }

  Tiling tiling;
  std::array<int64_t, 3> items{};  ///< Rounded up to whole groups when queued.
  size_t local_bytes = 0;
};

/// One call of a kernel.
struct Launch {
  std::string_view program;  ///< The name of its file and its kernel.
  std::string macros;        ///< As compiler options.
  int width = 4;             ///< The lanes of a Vector.
  std::vector<Argument> arguments;
  std::vector<Grid> grids;  ///< Each does the same work. The first is the best guess.
  std::string problem;      ///< If there are several grids: all that decides which is fastest.

  std::string label;
  double operations = 0;
  std::vector<Origin> origins;
};

/// A launch with a grid chosen and its arguments set, whose blocks must all have memory.
class Kernel {
 public:
  Kernel(const Target& target, const Launch& launch, const Grid& grid);

  /// Whether the compiled kernel leaves enough registers for the grid's work group.
  bool Fits() const;

  void SetMemory(size_t argument, cl_mem memory);
  /// `event` may be given in a timed turn.
  void Enqueue(const Turn& turn, Handle<cl_event>* event = nullptr) const;

 private:
  const Device* device_;
  Handle<cl_kernel> kernel_;
  std::array<size_t, 3> items_{};
  std::array<size_t, 3> group_{};
};

}  // namespace triga::opencl
