#include "formats/onnx/wire.h"

#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"

namespace triga::onnx {
namespace {

Field NextField(protozero::pbf_reader& reader) {
  const uint32_t number = reader.tag();
  const protozero::pbf_wire_type type = reader.wire_type();
  if (type == protozero::pbf_wire_type::length_delimited) {
    const protozero::data_view view = reader.get_view();
    return {number, Field::Encoding::kDelimited, {view.data(), view.size()}};
  }
  const char* begin = reader.data().data();
  reader.skip();
  const bool varint = type == protozero::pbf_wire_type::varint;
  return {number, varint ? Field::Encoding::kVarint : Field::Encoding::kFixed, {begin, reader.data().data()}};
}

void Decode(FunctionRef<void()> read) {
  try {
    read();
  } catch (const protozero::end_of_buffer_exception&) {
    InvalidModel("it ends in the middle of a field, so it is truncated or damaged; copy or download it again");
  } catch (const protozero::exception&) {
    InvalidModel("its bytes are not protobuf, so it is damaged or of another format");
  }
}

}  // namespace

void Field::Require(bool right_encoding) const {
  if (!right_encoding) InvalidModel("field {} has the wrong encoding, so it is damaged or of another format", number_);
}

int64_t Field::Int() const {
  Require(encoding_ == Encoding::kVarint);
  const char* next = bytes_.data();
  return static_cast<int64_t>(protozero::decode_varint(&next, next + bytes_.size()));
}

float Field::Float() const {
  Require(encoding_ == Encoding::kFixed && bytes_.size() == sizeof(float));
  float value = 0;
  std::memcpy(&value, bytes_.data(), sizeof value);
  return value;
}

std::string_view Field::Text() const {
  Require(encoding_ == Encoding::kDelimited);
  return bytes_;
}

void Field::AppendTo(Ints& values) const {
  Require(encoding_ != Encoding::kFixed);
  Decode([&] {
    const char* end = bytes_.data() + bytes_.size();
    for (const char* next = bytes_.data(); next != end;) {
      values.push_back(static_cast<int64_t>(protozero::decode_varint(&next, end)));
    }
  });
}

void Field::AppendTo(std::vector<float>& values) const {
  Require(FixedWidthBytes().size() % sizeof(float) == 0);
  for (size_t offset = 0; offset < bytes_.size(); offset += sizeof(float)) {
    std::memcpy(&values.emplace_back(), bytes_.data() + offset, sizeof(float));
  }
}

std::string_view Field::FixedWidthBytes() const {
  Require(encoding_ != Encoding::kVarint);
  return bytes_;
}

void ForEachField(std::string_view message, FunctionRef<void(const Field&)> visit) {
  Decode([&] {
    protozero::pbf_reader reader(message.data(), message.size());
    while (reader.next()) visit(NextField(reader));
  });
}

std::string_view TextOf(std::string_view message, uint32_t number) {
  std::string_view text;
  ForEachField(message, [&](const Field& field) {
    if (field.number() == number) text = field.Text();
  });
  return text;
}

}  // namespace triga::onnx
