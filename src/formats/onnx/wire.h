#pragma once

#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "ir/shape.h"

// Protobuf's wire format, read in place. Everything here throws kInvalidModel on malformed bytes.
namespace triga::onnx {

/// One field of a message.
class Field {
 public:
  enum class Encoding : uint8_t { kVarint, kFixed, kDelimited };

  Field(uint32_t number, Encoding encoding, std::string_view bytes)
      : number_(number), encoding_(encoding), bytes_(bytes) {}

  uint32_t number() const { return number_; }

  int64_t Int() const;
  float Float() const;
  /// A string, or the bytes of a message.
  std::string_view Text() const;

  // A repeated number arrives one to a field, or packed many to a field.
  void AppendTo(Ints& values) const;
  void AppendTo(std::vector<float>& values) const;
  /// The little-endian bytes of one or more floats or doubles.
  std::string_view FixedWidthBytes() const;

 private:
  void Require(bool right_encoding) const;

  uint32_t number_;
  Encoding encoding_;
  std::string_view bytes_;
};

void ForEachField(std::string_view message, FunctionRef<void(const Field&)> visit);

/// The text of the last field of that number, or an empty one.
std::string_view TextOf(std::string_view message, uint32_t number);

}  // namespace triga::onnx
