#include <unistd.h>

#include <filesystem>

#include "base/os/file.h"
#include "compiler/quantize/json.h"
#include "compiler/quantize/quantize.h"
#include "drivers/cpu/driver.h"
#include "formats/samples/input_list.h"
#include "formats/samples/picture_headers.h"
#include "fuzz/targets.h"
#include "ir/builder.h"
#include "ir/ops/matmul.h"
#include "runtime/request.h"

namespace triga::fuzz {
namespace {

/// A file with the given contents, for as long as this lives.
struct TemporaryFile {
  TemporaryFile(const Blob& contents, std::string_view extension)
      : path(std::filesystem::temp_directory_path() / fmt::format("triga-fuzz-{}{}", getpid(), extension)) {
    os::FileWriter file(path);
    file.Write(contents.bytes());
    file.Commit(/*durable=*/false);
  }
  ~TemporaryFile() { unlink(path.c_str()); }

  std::string path;
};

/// Two dense layers, whose tensors are named as in the quantizer's tests.
Model DenseLayers(int64_t width) {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  Builder builder(model.graph);
  const auto named = [&](const char* name, TensorId id) {
    model.graph[id].name = name;
    return id;
  };
  const auto dense = [&](const char* weights, TensorId x) {
    const TensorId w = builder.Constant(Array::Of({width, width}, std::vector<float>(width * width, 0.25f)));
    return builder.Add(MatMul{}, {x, named(weights, w)});
  };
  const TensorId hidden = named("hidden", dense("w1", builder.Input("x", DType::kFloat32, {1, width})));
  model.graph.outputs = {named("y", dense("w2", hidden))};
  return model;
}

}  // namespace

void TryNpy(const Blob& input) {
  const TemporaryFile file(input, ".npy");
  const Quantization steps{{0.5f}, {3}};
  const auto dtype = static_cast<DType>(1 + input.size() % static_cast<size_t>(DType::kBool));
  for (const TensorView& type :
       {TensorView{DType::kUint8, Shape::Unranked(), nullptr, &steps}, TensorView{dtype, Shape::Unranked()}}) {
    samples::ReadFile(file.path, {"x", type}, {.convert = true, .require_finite = !type.quantization});
  }
}

void TryPictureHeaders(const Blob& input) {
  samples::ReadOrientation(input.bytes());
  if (samples::HasOversizedHuffmanTable(input.bytes())) InvalidArgument("a Huffman table is too large");
}

/// The files that the list names are never opened.
void TryInputList(const Blob& input) {
  const TemporaryFile file(input, ".txt");
  const std::vector<samples::Input> inputs = {{"a", {DType::kFloat32}}, {"b", {DType::kFloat32}}};
  samples::ReadInputList(file.path, std::span(inputs).first(1 + input.size() % 2));
}

void TryEncodings(const Blob& input) {
  constexpr int64_t kWidth = 8;
  const TemporaryFile file(input, ".json");
  quantize::ReadEncodings(file.path);

  const Array sample = Array::Of<float>({1, kWidth}, {-3, -2, -1, 0, 1, 2, 3, 4});
  const quantize::Options options{.calibration = {.count = 1, .read = [&](size_t, auto&) { return sample.view(); }},
                                  .encodings_source = file.path};
  const quantize::Host host{{cpu::OpenDriver({})}, {.threads = 1}};
  Model model = DenseLayers(kWidth);
  quantize::EncodingsJson(quantize::QuantizeModel(model, options, host).value());
  const Session session(std::move(model), host.drivers, host.session);
  Request(session).Run({&sample.view(), 1});
}

}  // namespace triga::fuzz
