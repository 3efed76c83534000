#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "base/rounding.h"
#include "base/thread_pool.h"
#include "drivers/cpu/kernels/kernels.h"
#include "ir/ops/window.h"
#include "ir/shape_resolver.h"

namespace triga::cpu {

/// Indices from `begin` up to `end`.
struct Interval {
  int64_t size() const { return end - begin; }
  /// Its part of the `index`-th run of `length` indices, counted from the start of that run.
  Interval Within(int64_t index, int64_t length) const {
    return {std::max<int64_t>(0, begin - index * length), std::min(length, end - index * length)};
  }

  int64_t begin = 0;
  int64_t end = 0;
};

/// Where a tensor lies if it is some of the channels of a wider one, which is dense. See nesting.h.
struct Nest {
  TensorId whole = kNone;  ///< kNone for a tensor that is dense itself.
  int64_t first_channel = 0;
};

/// What a layer is given for one run.
struct Frame {
  /// Null for kNone.
  template <class T = std::byte>
  T* At(TensorId id) const {
    return id == kNone ? nullptr : reinterpret_cast<T*>(addresses[id]);
  }

  /// One thread's own part of the workspace.
  template <class T = std::byte>
  T* Scratch(int thread) const {
    return reinterpret_cast<T*>(scratch + thread * scratch_step);
  }

  std::byte* const* addresses;
  std::byte* shared;  ///< The part of the workspace that all threads see.
  std::byte* scratch;
  size_t scratch_step;
  ThreadPool& threads;
  const int64_t* rooms = nullptr;  ///< By TensorId: the Location::room of an output, and 0 for any other tensor.
};

/// A layer bound to shapes.
struct Work {
  std::function<void(const Frame&)> run;
  size_t scratch_bytes = 0;  ///< For each thread.
  size_t shared_bytes = 0;
  double operations = 0;
  /// An input of the output's size whose memory the output may take, if nothing else needs it.
  TensorId may_overwrite = kNone;
  /// A tensor that the layer usually fuses away, but needs memory for with these shapes.
  TensorId temporary = kNone;
};

/// A layer bound to shapes, in the form that computes any lines of one image on the calling thread. See stack.h.
struct LineWork {
  /// A channels-last input, and which of its lines each line of the output needs.
  struct Read {
    TensorId tensor;
    WindowAxis window;
  };

  std::function<void(const Frame&, int64_t image, Interval lines)> run;
  std::vector<Read> reads;  ///< Any other input must be whole before the first line is computed.
  int64_t images = 1;
  int64_t lines = 1;    ///< In each image of the output.
  int64_t granule = 1;  ///< The lines of a call start at a multiple of this.
  size_t scratch_bytes = 0;
  size_t weight_bytes = 0;
  bool is_planar = false;  ///< Whether the output is channels-first, so that its lines do not lie together.
};

struct Binding {
  const TensorView& operator[](TensorId id) const { return shapes[id]; }
  const Shape& ShapeOf(TensorId id) const { return shapes[id].shape; }
  std::vector<TensorView> Views(const std::vector<TensorId>& ids) const;

  /// The dense tensor that `id` lies in, which may be itself.
  TensorId WholeOf(TensorId id) const { return nests[id].whole == kNone ? id : nests[id].whole; }
  /// Elements from one pixel to the next, and along every axis.
  int64_t PixelStep(TensorId id) const { return ShapeOf(WholeOf(id)).back(); }
  Shape Strides(TensorId id) const { return DenseStrides(ShapeOf(WholeOf(id))); }

  const ResolvedShapes& shapes;
  const Kernels& kernels;
  int threads;
  std::span<const Nest> nests;  ///< By TensorId.
};

/// One or more nodes that run as one, with their weights packed. Layers refer to the graph, which outlives them.
class Layer {
 public:
  virtual ~Layer() = default;

  /// Not called if every output is empty.
  virtual Work Bind(const Binding& binding) const = 0;
  /// Nothing if the layer cannot work by lines. Called only for an output of rank 4 that is not empty.
  virtual std::optional<LineWork> BindLines(const Binding&) const { return std::nullopt; }

  std::string name;
  std::vector<TensorId> inputs;  ///< What a run reads. Packed weights are not among them.
  std::vector<TensorId> outputs;
  std::vector<TensorId> may_nest;  ///< Those of both that it reaches through PixelStep or Strides.
  bool stacks = true;              ///< False if tuning has found it faster on its own.
  std::vector<NodeId> nodes;       ///< Ascending. The layer runs in the place of the last.
};

/// `total` things in `parts` pieces that differ by one at most.
struct Partition {
  static Partition OfAtMost(int64_t total, int64_t size) {
    return {total, std::max<int64_t>(1, CeilDiv(total, std::max<int64_t>(1, size)))};
  }

  /// Among threads, where each thing costs about `cycles`: enough pieces to even out, none too small to be worth it.
  static Partition AmongThreads(int64_t total, double cycles, int threads);

  /// With the count raised to a multiple of `threads`, if there are enough things.
  Partition EvenFor(int threads) const {
    return {total, std::max<int64_t>(1, std::min(total, RoundUp(parts, threads)))};
  }

  Interval operator[](int64_t part) const { return {total * part / parts, total * (part + 1) / parts}; }
  int64_t largest() const { return CeilDiv(total, parts); }

  int64_t total = 0;
  int64_t parts = 1;
};

/// How many of `threads` work of so many cycles can use: a hand-over between cores costs about a microsecond.
int UsefulThreads(double cycles, int threads);

/// Calls body(index, thread) for every index of `partition`.
template <class Body>
void ForEach(const Frame& frame, Partition partition, const Body& body) {
  frame.threads.For(partition.parts, [&](int64_t part, int thread) {
    const Interval interval = partition[part];
    for (int64_t index = interval.begin; index < interval.end; ++index) body(index, thread);
  });
}

/// Runs `node` with its reference loop, for shapes that a layer's kernels do not take. The layer must list all of the
/// node's operands as inputs.
Work ReferenceWork(const Node& node, const Binding& binding);

}  // namespace triga::cpu
