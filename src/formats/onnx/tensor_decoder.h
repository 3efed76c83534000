#pragma once

#include <map>
#include <string>

#include "base/allowance.h"
#include "formats/onnx/messages.h"
#include "ir/graph.h"

namespace triga::onnx {

struct DecodedTensor {
  Tensor tensor;
  const ElementType* type = nullptr;  ///< As the file has it.
};

/// Turns the tensors of one file into constants. Those stored as plain bytes stay where they are.
class TensorDecoder {
 public:
  /// External data is refused outside `folder`, and altogether if that is empty.
  TensorDecoder(Blob file, std::string folder)
      : file_(std::move(file)), folder_(std::move(folder)), allowance_(file_.size()) {}

  /// `message` points into the file.
  DecodedTensor Decode(const TensorMessage& message);

  /// That of the whole file.
  Allowance& allowance() { return allowance_; }

 private:
  struct Fields;

  DecodedTensor DecodeDense(std::string_view message);
  DecodedTensor DecodeSparse(std::string_view message);
  /// The elements as ONNX lays them out, which should take `size` bytes.
  Blob StoredBytes(const Fields& fields, const ElementType& type, size_t size);
  Blob ExternalBytes(const Fields& fields, size_t size);
  const Blob& ExternalFile(const std::string& location);

  Blob file_;
  std::string folder_;
  Allowance allowance_;
  std::map<std::string, Blob> external_files_;
};

}  // namespace triga::onnx
