#include "ir/ops/block_matmul.h"

#include <cstring>
#include <optional>

#include "drivers/cpu/kernels/block_product.h"
#include "drivers/cpu/layers/product.h"

// Products with block-quantized weights, which stay as small in memory as they are in the model.
namespace triga::cpu {
namespace {

/// An input that may not be rounded is the sum of three rounded ones, which have as many digits as a float.
constexpr int64_t kExactTerms = 3;
/// Keeps a block's sum within 32 bits.
constexpr int64_t kLongestBlock = 1 << 15;
/// Rounded rows are read once for each panel, so a band of them should stay in L2.
constexpr int64_t kBandBytes = 192 << 10;

bool FitsHalf(float value) { return static_cast<float>(Half(value)) == value; }

/// The numbers that a panel has beside its codes, each as [columns][blocks].
struct BlockParameters {
  BlockParameters(const Graph& graph, const Node& node)
      : scales(ToFloats(graph[node.inputs[BlockMatMul::kScales]].view())) {
    const TensorId zero_points = node.input(BlockMatMul::kZeroPoints);
    if (zero_points == kNone) return;
    const BlockMatMul& op = *node.op.As<BlockMatMul>();
    shifts = op.ZeroPoints(graph[zero_points].view(), graph[node.inputs[BlockMatMul::kCodes]].shape);
    for (float& shift : shifts) shift = static_cast<float>(op.middle_code()) - shift;
  }

  bool FitHalves() const { return std::ranges::all_of(scales, FitsHalf) && std::ranges::all_of(shifts, FitsHalf); }
  bool AnyShift() const { return std::ranges::count(shifts, 0.0f) != std::ssize(shifts); }

  std::vector<float> scales;
  std::vector<float> shifts;
};

/// The weights as BlockProduct describes them.
class BlockPanels {
 public:
  BlockPanels(Lowering& lowering, const Node& node, const BlockKernel& kernel)
      : op_(*node.op.As<BlockMatMul>()), kernel_(kernel), codes_(lowering[node.inputs[BlockMatMul::kCodes]].shape) {
    std::optional<BlockParameters> parameters;
    const uint8_t* form = lowering.weights.Keep<uint8_t>(2, [&](uint8_t* chosen) {
      chosen[0] = parameters.emplace(lowering.graph, node).FitHalves();
      chosen[1] = parameters->AnyShift();
    });
    halves_ = form[0] != 0;
    shifted_ = form[1] != 0;
    packed_ = lowering.weights.Keep<std::byte>(count() * panel_bytes(), [&](std::byte* packed) {
      const Blob& codes = lowering[node.inputs[BlockMatMul::kCodes]].data;
      const auto* bytes = reinterpret_cast<const uint8_t*>(codes.bytes().data());
      lowering.threads.For(
          count(), [&](int64_t panel, int) { Pack(bytes, *parameters, panel, packed + panel * panel_bytes()); });
      codes.Evict();
    });
  }

  int64_t columns() const { return codes_[0]; }
  int64_t blocks() const { return codes_[1]; }
  int64_t block() const { return op_.BlockLength(codes_); }
  int64_t count() const { return CeilDiv(columns(), kernel_.columns); }
  int64_t panel_bytes() const { return blocks() * block_bytes(); }

  /// Multiplies by one panel. The output and bias of `product` are those of column 0.
  void Multiply(BlockProduct product, int64_t panel) const {
    const int64_t first = panel * kernel_.columns;
    product.weights = packed_ + panel * panel_bytes();
    product.halves = halves_;
    product.shifted = shifted_;
    product.extent.columns = std::min<int64_t>(kernel_.columns, columns() - first);
    product.out.data += first;
    if (product.bias) product.bias += first;
    kernel_.multiply(product);
  }

 private:
  int64_t code_bytes() const { return block() * kernel_.columns * kernel_.bits / 8; }
  int64_t scale_bytes() const { return int64_t{kernel_.columns} * (halves_ ? 2 : 4); }
  int64_t block_bytes() const { return code_bytes() + scale_bytes() * (shifted_ ? 2 : 1); }

  void Pack(const uint8_t* codes, const BlockParameters& parameters, int64_t panel, std::byte* out) const {
    std::memset(out, 0, panel_bytes());
    const int64_t first = panel * kernel_.columns;
    const int64_t width = std::min<int64_t>(kernel_.columns, columns() - first);
    for (int64_t part = 0; part < blocks(); ++part, out += block_bytes()) {
      for (int64_t column = 0; column < width; ++column) {
        const int64_t index = (first + column) * blocks() + part;
        PackCodes(codes + index * codes_[2], reinterpret_cast<uint8_t*>(out) + column * kernel_.group);
        PackNumber(parameters.scales[index], out + code_bytes(), column);
        if (shifted_) PackNumber(parameters.shifts[index], out + code_bytes() + scale_bytes(), column);
      }
    }
  }

  /// One block of one column.
  void PackCodes(const uint8_t* codes, uint8_t* out) const {
    const BlockMatMul op = op_;
    const BlockKernel kernel = kernel_;
    const auto stored = [&](int64_t depth) { return op.CodeAt(codes, depth) - op.middle_code() + kernel.middle; };
    const int64_t length = block();
    for (int64_t depth = 0; depth < length; out += int64_t{kernel.columns} * kernel.group) {
      for (int member = 0; member < kernel.group; ++member, ++depth) {
        out[member] = kernel.bits == 8 ? stored(depth) : stored(depth) | stored(depth + kernel.group) << 4;
      }
      if (kernel.bits != 8) depth += kernel.group;
    }
  }

  void PackNumber(float value, std::byte* row, int64_t column) const {
    if (halves_) {
      reinterpret_cast<Half*>(row)[column] = Half(value);
    } else {
      reinterpret_cast<float*>(row)[column] = value;
    }
  }

  const BlockMatMul& op_;
  const BlockKernel& kernel_;
  Shape codes_;
  bool halves_ = false;
  bool shifted_ = false;
  const std::byte* packed_ = nullptr;
};

class BlockLayer final : public Layer {
 public:
  BlockLayer(Lowering& lowering, const Node& node, const BlockKernel& kernel)
      : kernel_(kernel),
        panels_(lowering, node, kernel),
        terms_(node.op.As<BlockMatMul>()->round_input ? 1 : kExactTerms),
        bias_(node.input(BlockMatMul::kBias)) {
    name = fmt::format("matmul {}-bit blocks", node.op.As<BlockMatMul>()->bits);
    inputs = {node.inputs[0], bias_};
    outputs = node.outputs;
  }

  Work Bind(const Binding& binding) const override {
    const int64_t depth = binding.ShapeOf(inputs[0]).back();
    const int64_t rows = binding.ShapeOf(inputs[0]).elements() / depth;
    const Partition rounding = Partition::AmongThreads(rows, static_cast<double>(terms_ * depth), binding.threads);
    const Partition bands = Partition::OfAtMost(rows, kBandBytes / (terms_ * row_bytes()));
    const double products = static_cast<double>(bands.largest() * terms_ * depth) * kernel_.columns;
    const double cycles =
        std::max(products / (4 * binding.kernels.lanes), static_cast<double>(panels_.panel_bytes()) / kBytesPerCycle);
    const Partition tasks = Partition::AmongThreads(bands.parts * panels_.count(), cycles, binding.threads);
    return {.run =
                [=, this](const Frame& frame) {
                  ForEach(frame, rounding, [&](int64_t row, int thread) { Round(frame, {rows, depth}, row, thread); });
                  ForEach(frame, tasks, [&](int64_t task, int) {
                    Multiply(frame, rows, bands[task / panels_.count()], task % panels_.count());
                  });
                },
            .scratch_bytes = padded_depth() * sizeof(float),
            .shared_bytes = rows * terms_ * (row_bytes() + panels_.blocks() * sizeof(RoundedBlock)),
            .operations = 2 * static_cast<double>(rows * depth) * static_cast<double>(panels_.columns())};
  }

 private:
  int64_t padded_depth() const { return panels_.blocks() * panels_.block(); }
  int64_t row_bytes() const { return padded_depth() * kernel_.value_size; }

  /// The rounded terms from `first` on. The workspace has the values of all `rows`, and then their scales.
  RoundedRows Terms(const Frame& frame, int64_t rows, int64_t first) const {
    auto* scales = reinterpret_cast<RoundedBlock*>(frame.shared + rows * terms_ * row_bytes());
    return {frame.shared + first * row_bytes(), scales + first * panels_.blocks(), panels_.blocks(), panels_.block()};
  }

  void Round(const Frame& frame, Extent input, int64_t row, int thread) const {
    float* rest = frame.Scratch<float>(thread);
    std::copy_n(frame.At<float>(inputs[0]) + row * input.columns, input.columns, rest);
    std::fill(rest + input.columns, rest + padded_depth(), 0.0f);
    for (int64_t term = 0; term < terms_; ++term) kernel_.round(rest, Terms(frame, input.rows, row * terms_ + term));
  }

  void Multiply(const Frame& frame, int64_t rows, Interval band, int64_t panel) const {
    panels_.Multiply({.a = Terms(frame, rows, band.begin * terms_),
                      .terms = terms_,
                      .extent = {band.size()},
                      .bias = frame.At<float>(bias_),
                      .out = {frame.At<float>(outputs[0]) + band.begin * panels_.columns(), panels_.columns()}},
                     panel);
  }

  const BlockKernel& kernel_;
  BlockPanels panels_;
  int64_t terms_;
  TensorId bias_;
};

}  // namespace

std::unique_ptr<Layer> LowerBlockMatMul(Lowering& lowering, const Node& node) {
  const BlockMatMul* op = node.op.As<BlockMatMul>();
  if (!op) return nullptr;
  for (const auto operand : {BlockMatMul::kCodes, BlockMatMul::kScales, BlockMatMul::kZeroPoints}) {
    if (node.input(operand) != kNone && !lowering.graph.IsConstant(node.inputs[operand])) return nullptr;
  }
  const Shape& codes = lowering[node.inputs[BlockMatMul::kCodes]].shape;
  const int64_t block = op->BlockLength(codes);
  if (codes.elements() == 0 || block % BlockKernel::kLeastBlock != 0 || block > kLongestBlock) return nullptr;
  const Kernels& kernels = lowering.kernels;
  return std::make_unique<BlockLayer>(lowering, node, op->bits == 8 ? *kernels.byte_blocks : *kernels.nibble_blocks);
}

}  // namespace triga::cpu
