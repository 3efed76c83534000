#include "fuzz/mutations.h"

#include <algorithm>
#include <cstring>
#include <protozero/buffer_string.hpp>
#include <protozero/pbf_reader.hpp>
#include <vector>

/// Missing where the program only replays inputs.
extern "C" __attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace triga::fuzz {
namespace {

bool OneIn(unsigned count, Random& random) { return random() % count == 0; }

/// A length, axis or index at which mistakes are likely.
uint64_t Awkward(uint64_t old, Random& random) {
  constexpr int kPowers[] = {7, 8, 15, 16, 20, 30, 31, 32, 33, 36, 40, 61, 62, 63};
  if (OneIn(4, random)) return old + random() % 5 - 2;
  if (!OneIn(3, random)) return random() % 16 - 3;
  const uint64_t large = (uint64_t{1} << kPowers[random() % std::size(kPowers)]) - random() % 2;
  return OneIn(4, random) ? -large : large;
}

/// A field of a message: its key and its value, each as stored, less the length of a value that has one.
struct Field {
  bool Is(protozero::pbf_wire_type type) const { return key % 8 == static_cast<uint32_t>(type); }

  uint32_t key = 0;
  std::string value;
};

/// None if `bytes` are no message.
std::vector<Field> FieldsOf(const std::string& bytes) try {
  std::vector<Field> fields;
  for (protozero::pbf_reader reader(bytes); reader.next();) {
    const uint32_t key = reader.tag_and_type();
    const char* start = reader.data().data();
    if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      fields.push_back({key, reader.get_string()});
    } else {
      reader.skip();
      fields.push_back({key, {start, reader.data().data()}});
    }
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

std::string Varint(uint64_t number) {
  std::string bytes;
  protozero::add_varint_to_buffer(&bytes, number);
  return bytes;
}

/// A larger field has more in it to change, unless it is so large that it must be weights.
size_t PickBySize(const std::vector<Field>& fields, Random& random) {
  constexpr size_t kMostWeight = 200;
  std::vector<size_t> weights;
  for (const Field& field : fields) weights.push_back(std::clamp<size_t>(field.value.size(), 4, kMostWeight));
  return std::discrete_distribution<size_t>(weights.begin(), weights.end())(random);
}

void MutateValue(Field& field, Random& random) {
  if (field.Is(protozero::pbf_wire_type::varint)) {
    const char* start = field.value.data();
    field.value = Varint(Awkward(protozero::decode_varint(&start, start + field.value.size()), random));
  } else if (field.Is(protozero::pbf_wire_type::length_delimited)) {
    MutateFields(field.value, random);
  } else {
    MutateWords(field.value, random);
  }
}

/// Swaps `field` for one with the same key from an earlier input: another operator, attribute, name or tensor.
void Exchange(Field& field, Random& random) {
  constexpr size_t kKeys = 256;
  constexpr size_t kKept = 256;
  static std::vector<std::vector<std::string>> earlier(kKeys);
  if (field.key >= kKeys) return;
  std::vector<std::string>& values = earlier[field.key];
  if (values.size() < kKept) values.push_back(field.value);
  std::swap(field.value, values[random() % values.size()]);
}

}  // namespace

void MutateBytes(std::string& input, Random& /*random*/) {
  constexpr size_t kMostGrowth = 32;
  const size_t size = input.size();
  input.resize(size + kMostGrowth);
  input.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(input.data()), size, input.size()));
}

void MutateFields(std::string& input, Random& random) {
  std::vector<Field> fields = FieldsOf(input);
  if (fields.empty() || OneIn(50, random)) return (OneIn(3, random) ? MutateBytes : MutateWords)(input, random);
  const auto chosen = fields.begin() + static_cast<ptrdiff_t>(PickBySize(fields, random));
  if (OneIn(20, random)) {
    fields.erase(chosen);
  } else if (OneIn(20, random)) {
    Exchange(*fields.insert(chosen, *chosen), random);
  } else {
    (OneIn(12, random) ? Exchange : MutateValue)(*chosen, random);
  }
  input.clear();
  for (const Field& field : fields) {
    input += Varint(field.key);
    if (field.Is(protozero::pbf_wire_type::length_delimited)) input += Varint(field.value.size());
    input += field.value;
  }
}

void MutateWords(std::string& input, Random& random) {
  constexpr size_t kNeighbourhood = 32;
  constexpr size_t kWidths[] = {1, 1, 2, 4, 4, 4, 8, 8};
  const size_t width = kWidths[random() % std::size(kWidths)];
  if (input.size() < width) return MutateBytes(input, random);
  // A package is mostly padding.
  size_t at = random() % input.size();
  for (int tries = 0; tries < 100 && input.find_first_not_of('\0', at) > at + kNeighbourhood; ++tries) {
    at = random() % input.size();
  }
  at = std::min(at / width * width, input.size() - width);
  if (OneIn(4, random)) {
    const size_t size = std::min(kNeighbourhood, input.size() - at);
    LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(&input[at]), size, size);
    return;
  }
  uint64_t word = 0;
  std::memcpy(&word, &input[at], width);
  word = Awkward(word, random);
  std::memcpy(&input[at], &word, width);
}

}  // namespace triga::fuzz
