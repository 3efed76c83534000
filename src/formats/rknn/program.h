#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"

// What the host's compiler hands to the board's `rknn` driver for one region.
//
// The toolkit sees a region as an ONNX model with fixed shapes, whose ports hold real numbers as float32, or plain
// integers. Where a region is quantized, a QuantizeLinear to int8 follows each input and a DequantizeLinear ends each
// output, so the blob's port is int8 with the same scale. The driver therefore converts by value, from the type and
// quantization of the region's tensor to those that the runtime reports, and back.
//
// Each of a model's listed shapes has regions of its own. A blob made elsewhere may itself list several shapes, and
// the driver then selects those of the region.
//
// With the option `rknn.keep=FOLDER`, compiling also leaves STEM.rknn, the STEM.onnx that it was made from and the
// toolkit's STEM.log there for each region, where STEM is KeptName(blob).
namespace triga::rknn {

/// Where one of a region's inputs or outputs is in the blob.
struct Port {
  bool operator==(const Port&) const = default;

  std::string name;  ///< As in the ONNX model, and as the runtime reports it.
  /// Whether the region's tensor is [N, H, W, C] where the ONNX model has [N, C, H, W]. Otherwise both have the same
  /// elements in the same order, though perhaps not the same rank.
  bool channels_last = false;
};

struct Program {
  std::string chip;           ///< One of kChips.
  std::string toolkit;        ///< The version that made the blob, such as "2.3.2". The runtime must be no older.
  std::vector<Port> inputs;   ///< In the order of the region's, which need not be the blob's.
  std::vector<Port> outputs;  ///< Likewise.
  Bytes blob;                 ///< The .rknn file.
  /// Whether the blob was made elsewhere, and so may apply a mean and a deviation that the driver does not know.
  bool wrapped = false;
};

/// Lines of "KEY VALUE", an empty line, and the blob. Readers skip keys that they do not know.
std::string EncodeProgram(const Program& program);

/// The result's blob is a part of `bytes`. Throws kDevice if they are not a program, or are damaged.
Program DecodeProgram(Bytes bytes);

/// How the ONNX model's names start for what computes that node of the region. The toolkit's names for its layers, in
/// its log and in the runtime's profile, hold these.
std::string NodeName(size_t index);
/// The index of the first NodeName in `text`, which may be past the region's end.
std::optional<size_t> NodeNamedIn(std::string_view text);

/// The blob's Hash, as 16 hexadecimal digits.
std::string KeptName(Bytes blob);

}  // namespace triga::rknn
