#include <cstring>

#include "drivers/cpu/layers/strided.h"
#include "ir/ops/movement.h"

// All regular data movement, as copies from one View to another.
namespace triga::cpu {
namespace {

class StridedCopy {
 public:
  StridedCopy(const Binding& binding, TensorId source, const View& from, const View& to)
      : kernels_(&binding.kernels),
        source_(source),
        size_(SizeOf(binding[source].dtype)),
        first_{from.offset, to.offset} {
    for (int axis = 0; axis < from.shape.rank(); ++axis)
      outer_.Add({from.shape[axis], {from.strides[axis], to.strides[axis]}});
    columns_ = outer_.RemoveInnermost();
    // If another axis is the contiguous one of the source, the two make a matrix to transpose.
    const auto& axes = outer_.axes();
    const auto contiguous =
        std::find_if(axes.begin(), axes.end(), [](const Axis& axis) { return axis.steps[kFrom] == 1; });
    const bool crosses = columns_.steps[kTo] == 1 && columns_.steps[kFrom] > 1 && contiguous != axes.end();
    transposes_ = crosses && (size_ == 1 || size_ == sizeof(float));
    rows_ = crosses ? outer_.Remove(contiguous - axes.begin()) : outer_.RemoveInnermost();

    block_.columns = std::min(columns_.length, crosses ? kCrossedColumns : kBlockElements);
    block_.rows = std::min(rows_.length, RoundUp(kBlockElements / block_.columns, crosses ? int64_t{kAlignment} : 1));
    blocks_ = {CeilDiv(rows_.length, block_.rows), CeilDiv(columns_.length, block_.columns)};
    tasks_ = Partition::AmongThreads(outer_.count() * blocks_.rows * blocks_.columns,
                                     static_cast<double>(block_.rows * block_.columns) / 2, binding.threads);
  }

  void Run(const Frame& frame, std::byte* destination) const {
    ForEach(frame, tasks_, [&](int64_t task, int) {
      const Loops<2>::Offsets offsets = outer_.OffsetsOf(task / blocks_.rows / blocks_.columns);
      const int64_t row = task % blocks_.rows * block_.rows;
      const int64_t column = task / blocks_.rows % blocks_.columns * block_.columns;
      const auto offset = [&](int side) {
        return (first_[side] + offsets[side] + row * rows_.steps[side] + column * columns_.steps[side]) * size_;
      };
      CopyBlock(frame.At(source_) + offset(kFrom), destination + offset(kTo),
                {std::min(block_.rows, rows_.length - row), std::min(block_.columns, columns_.length - column)});
    });
  }

 private:
  enum { kFrom, kTo };
  using Axis = Loops<2>::Axis;

  static constexpr int64_t kBlockElements = 8192;
  /// A block that is read across its rows must keep a cache line for each of its columns.
  static constexpr int64_t kCrossedColumns = 256;

  template <class T>
  void TransposeBlock(void (*kernel)(Rows<const T>, Rows<T>, Extent), const std::byte* from, std::byte* to,
                      Extent extent) const {
    kernel({reinterpret_cast<const T*>(from), columns_.steps[kFrom]}, {reinterpret_cast<T*>(to), rows_.steps[kTo]},
           {extent.columns, extent.rows});
  }

  void CopyBlock(const std::byte* from, std::byte* to, Extent extent) const {
    if (transposes_ && size_ == 1) return TransposeBlock(kernels_->transpose_bytes, from, to, extent);
    if (transposes_) return TransposeBlock(kernels_->transpose, from, to, extent);
    if (columns_.steps == Loops<2>::Offsets{1, 1}) {
      for (int64_t row = 0; row < extent.rows; ++row) {
        std::memcpy(to + row * rows_.steps[kTo] * size_, from + row * rows_.steps[kFrom] * size_,
                    extent.columns * size_);
      }
      return;
    }
    if (size_ == 1) return CopyElements<1>(from, to, extent);
    if (size_ == 2) return CopyElements<2>(from, to, extent);
    size_ == 4 ? CopyElements<4>(from, to, extent) : CopyElements<8>(from, to, extent);
  }

  /// A very short axis does not go innermost.
  template <int64_t kSize>
  void CopyElements(const std::byte* from, std::byte* to, Extent extent) const {
    Axis outer{extent.rows, rows_.steps};
    Axis inner{extent.columns, columns_.steps};
    if (inner.length < 8 && outer.length > inner.length) std::swap(outer, inner);
    for (int64_t line = 0; line < outer.length; ++line) {
      const std::byte* source = from + line * outer.steps[kFrom] * kSize;
      std::byte* destination = to + line * outer.steps[kTo] * kSize;
      for (int64_t index = 0; index < inner.length; ++index) {
        std::memcpy(destination + index * inner.steps[kTo] * kSize, source + index * inner.steps[kFrom] * kSize, kSize);
      }
    }
  }

  const Kernels* kernels_;
  TensorId source_;
  int64_t size_;
  Loops<2>::Offsets first_;
  Loops<2> outer_;
  Axis rows_;
  Axis columns_;
  bool transposes_;
  Extent block_;
  Extent blocks_;
  Partition tasks_;
};

/// Whether nesting has already put the elements of `from` where `to` wants them.
bool IsInPlace(const Binding& binding, TensorId source, const View& from, TensorId output, const View& to) {
  if (binding.WholeOf(source) != binding.WholeOf(output)) return false;
  for (int axis = 0; axis < from.shape.rank(); ++axis) {
    if (from.shape[axis] > 1 && from.strides[axis] != to.strides[axis]) return false;
  }
  return binding.nests[source].first_channel + from.offset == binding.nests[output].first_channel + to.offset;
}

/// Copies each source after the one before along `axis`. A single source needs no axis.
Work BindCopies(const Binding& binding, const std::vector<Source>& sources, int64_t axis, TensorId output) {
  std::vector<StridedCopy> copies;
  View to = View::Of(binding, output);
  for (const Source& source : sources) {
    const View from = source.Resolve(binding);
    if (from.shape.elements() == 0) continue;
    if (!IsInPlace(binding, source.root(), from, output, to)) copies.emplace_back(binding, source.root(), from, to);
    if (sources.size() > 1) to.offset += from.shape[to.shape.Axis(axis)] * to.strides[to.shape.Axis(axis)];
  }
  return {.run = [copies = std::move(copies), output](const Frame& frame) {
    for (const StridedCopy& copy : copies) copy.Run(frame, frame.At(output));
  }};
}

/// A model's first or last Transpose, between an image's planes and its pixels.
std::optional<LineWork> BindTransposeLines(const Binding& binding, const Node& node) {
  const TensorId input = node.inputs[0];
  const TensorId output = node.outputs[0];
  const Ints& permutation = node.op.As<Transpose>()->permutation;
  const bool to_planes = permutation == Ints{0, 3, 1, 2};
  const TensorId pixels = to_planes ? input : output;
  const TensorId planes = to_planes ? output : input;
  const size_t size = SizeOf(binding[input].dtype);
  if (!to_planes && permutation != Ints{0, 2, 3, 1}) return std::nullopt;
  if (binding.WholeOf(planes) != planes || (size != 1 && size != sizeof(float))) return std::nullopt;

  const Shape shape = binding.ShapeOf(pixels);
  LineWork work{.images = shape[0], .lines = shape[1], .is_planar = to_planes};
  if (to_planes) work.reads = {{input, {shape[1], shape[1]}}};
  work.run = [=, step = binding.PixelStep(pixels), &kernels = binding.kernels](const Frame& frame, int64_t image,
                                                                               Interval lines) {
    const int64_t area = shape[1] * shape[2];
    const int64_t first = lines.begin * shape[2];
    const int64_t count = lines.size() * shape[2];
    const auto transpose = [&]<class T>(void (*kernel)(Rows<const T>, Rows<T>, Extent)) {
      T* pixel = frame.At<T>(pixels) + (image * area + first) * step;
      T* plane = frame.At<T>(planes) + image * shape[3] * area + first;
      to_planes ? kernel({pixel, step}, {plane, area}, {count, shape[3]})
                : kernel({plane, area}, {pixel, step}, {shape[3], count});
    };
    size == 1 ? transpose(kernels.transpose_bytes) : transpose(kernels.transpose);
  };
  return work;
}

}  // namespace

std::unique_ptr<Layer> LowerCopy(Lowering& lowering, const Node& node) {
  const Concat* concat = node.op.As<Concat>();
  if (!concat && !Source::IsView(lowering.graph, node)) return nullptr;
  std::vector<Source> sources;
  for (const TensorId id : concat ? node.inputs : node.outputs) sources.emplace_back(lowering, id);
  const auto bind = [=, &node](const Binding& binding) {
    return BindCopies(binding, sources, concat ? concat->axis : 0, node.outputs[0]);
  };
  LineBinder bind_lines;
  if (node.op.Is<Transpose>() && sources[0].root() == node.inputs[0]) {
    bind_lines = [&node](const Binding& binding) { return BindTransposeLines(binding, node); };
  }
  auto layer = MakeLayer(concat ? "concat" : "copy", node, bind, bind_lines);
  layer->inputs.clear();
  for (const Source& source : sources) layer->inputs.push_back(source.root());
  layer->may_nest = layer->inputs;
  layer->may_nest.push_back(node.outputs[0]);
  return layer;
}

}  // namespace triga::cpu
