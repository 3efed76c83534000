#include "formats/onnx/tensor_file.h"

#include "base/as_text.h"
#include "base/error.h"
#include "formats/onnx/git_lfs.h"
#include "formats/onnx/tensor_decoder.h"

namespace triga::onnx {

NamedArray ReadTensorFile(const Blob& file) {
  RefuseGitLfsPointer(AsText(file.bytes()));
  try {
    const Tensor tensor = TensorDecoder(file, "").Decode({AsText(file.bytes())}).tensor;
    return {tensor.name, Array::Copy(tensor.view())};
  } catch (const Error& error) {
    throw error.At("cannot read the file as an ONNX tensor");
  }
}

}  // namespace triga::onnx
