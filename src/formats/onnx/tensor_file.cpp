#include "formats/onnx/tensor_file.h"

#include "base/error.h"
#include "formats/onnx/tensor_decoder.h"

namespace triga::onnx {

NamedArray ReadTensorFile(const Blob& file) {
  RefuseGitLfsPointer(TextOf(file));
  try {
    const Tensor tensor = TensorDecoder(file, "").Decode({TextOf(file)}).tensor;
    return {tensor.name, Array::Copy(tensor.view())};
  } catch (const Error& error) {
    throw error.At("cannot read the file as an ONNX tensor");
  }
}

}  // namespace triga::onnx
