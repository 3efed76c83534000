#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/matmul_graph.h"
#include "api/open.h"
#include "runtime/request.h"

namespace triga {

/// What triga/matmul.h describes: a session over the graph of one product, opened anew for each B.
class MatrixProduct {
 public:
  struct Operands {
    TensorView a;
    TensorView c;
  };

  MatrixProduct(const OpenOptions& options, bool native);

  void SetB(const RightOperand& b);

  /// Types and shapes, without data.
  Operands Describe(int64_t rows) const;

  std::shared_ptr<Buffer> Allocate(size_t size);
  void AddBuffer(const std::shared_ptr<Buffer>& buffer);

  void Run(const TensorView& a, const TensorView& c);

  std::string DeviceName() const;

 private:
  /// A session and its request. A product with an empty B needs none.
  struct Runner;

  const ProductFormat& format() const;
  /// The added buffer in which `tensor` lies, or null.
  std::shared_ptr<Buffer> BufferHolding(const TensorView& tensor) const;

  Drivers drivers_;
  const Driver* first_ = nullptr;  ///< The first that is available.
  DeviceInfo first_info_;
  SessionOptions options_;
  bool native_;
  std::optional<ProductFormat> format_;
  std::shared_ptr<Runner> runner_;
  std::vector<std::weak_ptr<Buffer>> buffers_;
};

}  // namespace triga
