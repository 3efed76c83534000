#include "formats/onnx/tensor_decoder.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/as_text.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/os/real_path.h"
#include "base/rounding.h"
#include "base/whole_number.h"
#include "formats/onnx/git_lfs.h"
#include "formats/onnx/wire.h"
#include "ir/fit.h"

namespace triga::onnx {

static_assert(std::endian::native == std::endian::little, "ONNX's bytes are used in place");

struct TensorDecoder::Fields {
  explicit Fields(std::string_view message) {
    ForEachField(message, [&](const Field& field) {
      const uint32_t number = field.number();
      if (number == TensorField::kName) name = field.Text();
      if (number == TensorField::kLengths) field.AppendTo(lengths);
      if (number == TensorField::kType) type = field.Int();
      if (number == TensorField::kLocation) is_external = field.Int() == 1;
      if (number == TensorField::kRaw && !field.Text().empty()) pieces = {field.Text()};
      if (number == TensorField::kFloats || number == TensorField::kDoubles) pieces.push_back(field.FixedWidthBytes());
      if (number == TensorField::kInt32s || number == TensorField::kInt64s || number == TensorField::kUint64s) {
        field.AppendTo(integers);
      }
      if (number == TensorField::kExternal) {
        external[TextOf(field.Text(), EntryField::kKey)] = TextOf(field.Text(), EntryField::kValue);
      }
    });
  }

  size_t ExternalNumber(std::string_view key, size_t otherwise) const {
    const auto found = external.find(key);
    if (found == external.end()) return otherwise;
    const std::optional<size_t> number = WholeNumber<size_t>(found->second);
    if (!number) InvalidModel("the {} of its external data is \"{}\", not a number of bytes", key, found->second);
    return *number;
  }

  std::string_view name;
  Ints lengths;
  int64_t type = 0;
  std::vector<std::string_view> pieces;  ///< Plain bytes.
  Ints integers;                         ///< Elements, or their bits, or bytes of packed elements.
  bool is_external = false;
  std::map<std::string_view, std::string_view> external;
};

namespace {

Shape ShapeFrom(const Ints& lengths) {
  if (std::any_of(lengths.begin(), lengths.end(), [](int64_t length) { return length < 0; })) {
    InvalidModel("its shape [{}] has a negative length", Join(lengths, ","));
  }
  return Shape(lengths);
}

/// Makes a float32 of each bfloat16, or a byte of each packed integer.
Blob Widen(const Blob& stored, const ElementType& type, size_t count) {
  const Bytes from = stored.bytes();
  AlignedBytes to(count * SizeOf(type.dtype));
  if (type.dtype == DType::kFloat32) {
    for (size_t index = 0; index < count; ++index) {
      std::memset(to.data() + 4 * index, 0, 2);
      std::memcpy(to.data() + 4 * index + 2, &from[2 * index], 2);
    }
  } else {
    const size_t spare_bits = 8 - type.bits;
    for (size_t index = 0; index < count; ++index) {
      const size_t bit = index * type.bits;
      const auto at_top = static_cast<uint8_t>(from[bit / 8] >> bit % 8 << spare_bits);
      const int value = type.dtype == DType::kInt8 ? static_cast<int8_t>(at_top) : at_top;
      to.data()[index] = static_cast<std::byte>(value >> spare_bits);
    }
  }
  stored.Evict();
  return Blob(std::move(to));
}

Blob AsZerosAndOnes(const Blob& stored) {
  AlignedBytes flags(stored.size());
  const Bytes from = stored.bytes();
  std::transform(from.begin(), from.end(), flags.data(), [](std::byte flag) { return std::byte{flag != std::byte{}}; });
  return Blob(std::move(flags));
}

}  // namespace

DecodedTensor TensorDecoder::Decode(const TensorMessage& message) {
  allowance_.Spend(message.bytes.size());
  DecodedTensor decoded = message.sparse ? DecodeSparse(message.bytes) : DecodeDense(message.bytes);
  CheckSize(decoded.tensor.type());
  return decoded;
}

DecodedTensor TensorDecoder::DecodeDense(std::string_view message) {
  const Fields fields(message);
  const ElementType& type = ElementTypeOf(fields.type);
  Tensor tensor{.name = std::string(fields.name), .dtype = type.dtype, .shape = ShapeFrom(fields.lengths)};
  const size_t bytes = tensor.type().bytes();
  const size_t count = bytes / SizeOf(type.dtype);
  const size_t size = CeilDiv(static_cast<int64_t>(count * type.bits), 8);
  const Blob stored = StoredBytes(fields, type, size);
  if (stored.size() != size) {
    InvalidModel("it has {} bytes of data, but {}{} needs {}", stored.size(), type.name, tensor.shape, size);
  }
  tensor.data = stored;
  if (type.widened()) tensor.data = Blob::Lazy(bytes, [stored, &type, count] { return Widen(stored, type, count); });
  if (type.dtype == DType::kBool) tensor.data = AsZerosAndOnes(stored);
  return {std::move(tensor), &type};
}

DecodedTensor TensorDecoder::DecodeSparse(std::string_view message) {
  Ints lengths;
  ForEachField(message, [&](const Field& field) {
    if (field.number() == SparseTensorField::kLengths) field.AppendTo(lengths);
  });
  const DecodedTensor values = DecodeDense(TextOf(message, SparseTensorField::kValues));
  const Tensor indices = DecodeDense(TextOf(message, SparseTensorField::kIndices)).tensor;
  Tensor dense{.name = values.tensor.name, .dtype = values.tensor.dtype, .shape = ShapeFrom(lengths)};

  // Each value has either one index into all the elements, or one for each axis.
  const Shape space = indices.shape.rank() == 1 ? Shape{dense.shape.elements()} : dense.shape;
  const Ints coordinates = ToInts(indices.view());
  const size_t count = values.tensor.shape.elements();
  if (coordinates.size() != count * space.rank()) {
    InvalidModel("{} sparse values have indices of shape {}", count, indices.shape);
  }
  allowance_.Spend(dense.type().bytes());
  AlignedBytes bytes(dense.type().bytes());
  std::fill_n(bytes.data(), bytes.size(), std::byte{});
  const size_t width = SizeOf(dense.dtype);
  for (size_t index = 0; index < count; ++index) {
    int64_t place = 0;
    for (int axis = 0; axis < space.rank(); ++axis) {
      const int64_t coordinate = coordinates[index * space.rank() + axis];
      if (coordinate < 0 || coordinate >= space[axis]) InvalidModel("the sparse index {} is out of range", coordinate);
      place = place * space[axis] + coordinate;
    }
    std::memcpy(bytes.data() + place * width, &values.tensor.data.bytes()[index * width], width);
  }
  dense.data = Blob(std::move(bytes));
  return {std::move(dense), values.type};
}

Blob TensorDecoder::StoredBytes(const Fields& fields, const ElementType& type, size_t size) {
  if (fields.is_external) return ExternalBytes(fields, size);
  if (fields.pieces.size() == 1) {
    return file_.Slice(fields.pieces[0].data() - AsText(file_.bytes()).data(), fields.pieces[0].size());
  }
  std::string joined;
  for (const std::string_view piece : fields.pieces) joined += piece;
  const size_t width = std::max<size_t>(type.bits / 8, 1);
  for (const int64_t& integer : fields.integers) joined.append(reinterpret_cast<const char*>(&integer), width);
  return Blob::Copy(std::as_bytes(std::span(joined)));
}

Blob TensorDecoder::ExternalBytes(const Fields& fields, size_t size) {
  const auto location = fields.external.find("location");
  if (location == fields.external.end()) InvalidModel("its external data has no location");
  const Blob& file = ExternalFile(std::string(location->second));
  const size_t offset = fields.ExternalNumber("offset", 0);
  size_t length = fields.ExternalNumber("length", 0);
  if (length == 0) length = size;
  if (offset > file.size() || length > file.size() - offset) {
    InvalidModel("it needs {} bytes at offset {} of \"{}\", which has only {}; that file is truncated or another's",
                 length, offset, location->second, file.size());
  }
  return file.Slice(offset, length);
}

const Blob& TensorDecoder::ExternalFile(const std::string& location) {
  if (const auto open = external_files_.find(location); open != external_files_.end()) return open->second;
  if (folder_.empty()) {
    InvalidModel("its data is in the file \"{}\", which can be found only if the model is opened by its path",
                 location);
  }
  const auto refuse = [&] {
    InvalidModel("its external data \"{}\" lies outside the model's folder; put the file itself in there", location);
  };
  const std::vector<std::string_view> steps = Split(location, '/');
  const bool climbs = std::find(steps.begin(), steps.end(), "..") != steps.end();
  if (location.starts_with('/') || climbs || location.find('\0') != std::string::npos) refuse();
  std::string root = os::RealPath(folder_);
  if (!root.ends_with('/')) root += '/';
  const std::string path = os::RealPath(root + location);
  if (!path.starts_with(root)) refuse();
  const Blob file = os::MapFile(path);
  RefuseGitLfsPointer(AsText(file.bytes()), location);
  return external_files_[location] = file;
}

}  // namespace triga::onnx
