#pragma once

#include "drivers/rknn/stand_in/tensors.h"
#include "foreign/onnxruntime/model.h"

namespace stand_in {

using Values = std::vector<std::vector<double>>;

/// A blob at one of its listed shapes, computed by ONNX Runtime.
class Network {
 public:
  explicit Network(const std::string& onnx_path);

  /// From and to the values that the NPU stores.
  Values Run(const Values& inputs) const;

  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;

 private:
  triga::ort::Model model_;
};

/// What the side file HASH.txt, in the folder that the setting `regions` names, says of a blob.
struct Blob {
  /// Refuses a blob with no side file, as the library does one that it cannot read.
  static std::shared_ptr<const Blob> Find(std::span<const std::byte> bytes);

  std::string hash;
  std::vector<Network> shapes;
  std::string layer_table;
};

}  // namespace stand_in
