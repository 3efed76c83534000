#include "drivers/cpu/harness.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "drivers/cpu/instruction_sets.h"
#include "drivers/cpu/region.h"
#include "ir/interpreter.h"

namespace triga::cpu {

namespace avx_vnni_model {
void AddIntegerProduct(Kernels& kernels);
}

namespace {

const std::vector<Kernels>& TestedKernels() {
  static const std::vector<Kernels> tested = [] {
    std::vector<Kernels> sets = RunnableKernels();
#if defined(__x86_64__)
    if (sets.size() > 1) {
      Kernels model = sets[1];
      model.name = "avx_vnni, modelled";
      avx_vnni_model::AddIntegerProduct(model);
      sets.insert(sets.begin() + 2, model);
    }
#endif
    return sets;
  }();
  return tested;
}

/// Memory full of NaN, with a margin after it that nothing may change.
class Guarded {
 public:
  explicit Guarded(size_t size) : memory_(size + kMargin), size_(size) { std::memset(data(), 0xff, memory_.size()); }

  std::byte* data() const { return memory_.data(); }
  bool intact() const { return std::count(data() + size_, data() + memory_.size(), std::byte{0xff}) == kMargin; }

 private:
  static constexpr size_t kMargin = 256;
  AlignedBytes memory_;
  size_t size_;
};

std::vector<Array> RunRegion(const PreparedRegion& region, const Graph& graph, std::span<const TensorView> inputs,
                             ThreadPool& threads, std::vector<KernelTime>& profile) {
  const std::unique_ptr<BoundRegion> bound = region.Bind(inputs);
  std::vector<TensorView> views;
  std::vector<Guarded> memory;
  std::vector<Location> in;
  std::vector<Location> out;
  for (const TensorView& input : inputs) in.push_back({input.as<std::byte>()});
  for (size_t index = 0; index < graph.outputs.size(); ++index) {
    TensorView& view = views.emplace_back(TensorView{graph[graph.outputs[index]].dtype, bound->output_shapes()[index]});
    view.data = out.emplace_back(Location{memory.emplace_back(view.bytes()).data()}).data;
  }
  const Cancellation never;
  bound->Run({in, out, memory.emplace_back(bound->scratch_bytes()).data(), threads, never, &profile});
  for (const Guarded& block : memory) EXPECT_TRUE(block.intact());
  std::vector<Array> results;
  results.reserve(views.size());
  for (const TensorView& view : views) results.push_back(Array::Copy(view));
  return results;
}

Blob Joined(const std::vector<Blob>& pieces) {
  std::vector<std::byte> bytes;
  for (const Blob& piece : pieces) bytes.insert(bytes.end(), piece.bytes().begin(), piece.bytes().end());
  return Blob::Copy(bytes);
}

void ExpectClose(const TensorView& actual, const TensorView& expected, double tolerance) {
  ASSERT_EQ(ToString(actual.shape), ToString(expected.shape));
  if (!IsFloat(actual.dtype)) {
    const Ints got = ToInts(actual);
    const Ints wanted = ToInts(expected);
    for (size_t i = 0; i < got.size(); ++i) ASSERT_LE(std::abs(got[i] - wanted[i]), tolerance) << "element " << i;
    return;
  }
  const std::vector<float> got = ToFloats(actual);
  const std::vector<float> wanted = ToFloats(expected);
  float largest = 0;
  for (const float value : wanted) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    ASSERT_NEAR(got[i], wanted[i], tolerance * largest) << "element " << i << " of " << ToString(actual.shape);
  }
}

}  // namespace

Window Square(int64_t kernel, int64_t stride, int64_t pad, int64_t dilation) {
  return {{kernel, kernel}, {stride, stride}, {dilation, dilation}, {pad, pad}, {pad, pad}};
}

Array Case::Floats(const Shape& shape, float range) {
  Array array(DType::kFloat32, shape);
  std::uniform_real_distribution<float> uniform(-range, range);
  for (float& value : array.view().span<float>()) value = uniform(random_);
  return array;
}

Array Case::Integers(DType dtype, const Shape& shape) {
  Array array(dtype, shape);
  const uint8_t least = dtype == DType::kInt8 ? 0x80 : 0;
  for (uint8_t& byte : std::span(array.view().as<uint8_t>(), array.view().bytes())) {
    byte = random_() % 3 == 0 ? least - random_() % 2 : random_();
  }
  return array;
}

TensorId Case::Input(const Shape& shape, float range, const Ints& unknown) {
  return Input(Floats(shape, range), unknown);
}

TensorId Case::Input(Array values, const Ints& unknown) {
  TensorView declared = inputs_.emplace_back(std::move(values)).view();
  for (const int64_t axis : unknown) declared.shape[axis] = kUnknown;
  return builder_.Input("", declared.dtype, declared.shape);
}

TensorId Case::Weights(const Shape& shape, float range) { return Constant(Floats(shape, range)); }

TensorId Case::Quantized(TensorId id, Quantization quantization) {
  graph_[id].quantization = std::make_shared<Quantization>(std::move(quantization));
  return id;
}

std::vector<TensorId> Case::Add(const Op& op, std::vector<TensorId> inputs, size_t outputs) {
  return builder_.Add(op, std::move(inputs), outputs);
}

TensorId Case::Add(const Op& op, std::vector<TensorId> inputs, DType dtype, float scale, int32_t zero_point) {
  const TensorId output = Quantized(graph_.AddTensor({.dtype = dtype}), {{scale}, {zero_point}});
  builder_.Append({op, std::move(inputs), {output}});
  return output;
}

std::string Case::Check(std::vector<TensorId> outputs, std::string_view kernel, double tolerance) {
  static ThreadPool pools[] = {ThreadPool(1), ThreadPool(3)};
  graph_.outputs = std::move(outputs);
  std::vector<TensorView> inputs;
  for (size_t index = 0; index < inputs_.size(); ++index) {
    inputs.push_back(inputs_[index].view());
    inputs.back().quantization = graph_[graph_.inputs[index]].quantization.get();
  }
  const std::vector<Array> expected = Interpret(graph_, inputs);
  const Cache no_cache;
  const std::vector<std::string> each_nodes(graph_.nodes.size(), methods);
  std::vector<Array> first;
  std::string layers;
  for (Kernels kernels : TestedKernels()) {
    kernels.cache_bytes = cache_bytes;
    Blob saved;
    for (ThreadPool& threads : pools) {
      SCOPED_TRACE(fmt::format("{} on {} threads", kernels.name, threads.size()));
      const auto region = PrepareRegion(
          graph_, kernels,
          {.saved = saved, .threads = threads, .cache = no_cache, .allow_fp16 = allow_fp16, .methods = each_nodes});
      saved = Joined(region->Save());
      std::vector<KernelTime> profile;
      std::vector<Array> actual = RunRegion(*region, graph_, inputs, threads, profile);
      for (size_t index = 0; index < actual.size(); ++index) {
        const Tensor& tensor = graph_[graph_.outputs[index]];
        ExpectClose(actual[index].view(), expected[index].view(),
                    IsFloat(tensor.dtype) ? tolerance : !!tensor.quantization);
        if (tensor.quantization && !first.empty()) ExpectClose(actual[index].view(), first[index].view(), 0);
      }
      layers.clear();
      for (const KernelTime& time : profile) layers += time.kernel + ";";
      every_sets_layers += layers;
      EXPECT_EQ(layers.find("reference"), std::string::npos) << layers;
      if (first.empty()) first = std::move(actual);
    }
  }
  EXPECT_NE(layers.find(kernel), std::string::npos) << layers;
  return layers;
}

}  // namespace triga::cpu
