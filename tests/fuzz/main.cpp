// TRIGA_FUZZ_TARGET=NAME fuzz ARGUMENT...
//
// With libFuzzer, the arguments are its own. Without, they are files, each of which is tried once.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "base/error.h"
#include "base/os/file.h"
#include "fuzz/mutations.h"
#include "fuzz/targets.h"

namespace triga::fuzz {
namespace {

Blob CopyOf(std::string_view bytes) { return Blob::Copy(std::as_bytes(std::span(bytes))); }

void MutateConversation(std::string& input, Random& random) {
  input = AsConversation(CopyOf(input));
  MutateWords(input, random);
}

struct Target {
  std::string_view name;
  void (*attempt)(const Blob& input);
  void (*mutate)(std::string& input, Random& random);
};

constexpr Target kTargets[] = {
    {"onnx", TryOnnx, MutateFields},
    {"tflite", TryTflite, MutateWords},
    {"package", TryPackage, MutateWords},
    {"npy", TryNpy, MutateBytes},
    {"picture", TryPictureHeaders, MutateBytes},
    {"list", TryInputList, MutateBytes},
    {"encodings", TryEncodings, MutateBytes},
    {"service", TryService, MutateConversation},
};

const Target& ChosenTarget() {
  static const char* const kName = std::getenv("TRIGA_FUZZ_TARGET");
  const Target* target = std::ranges::find(kTargets, kName ? kName : "", &Target::name);
  if (target == std::end(kTargets)) Fail(ErrorCode::kInternal, "TRIGA_FUZZ_TARGET names no target");
  return *target;
}

/// Why the input was refused, or nothing if it was not.
std::string Refusal(const Blob& input) try {
  ChosenTarget().attempt(input);
  return "";
} catch (const Error& error) {
  if (error.code() == ErrorCode::kInternal) throw;
  return error.what();
}

}  // namespace
}  // namespace triga::fuzz

#ifdef TRIGA_WITH_LIBFUZZER
/// Tensors are allocated here, and one that is refused is an error like any other. A reference loop may hold a tensor
/// of bytes as doubles, which must stay under the size at which run.py counts an allocation as a finding.
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  constexpr size_t kMostTensorBytes = 8 << 20;
  return size > kMostTensorBytes ? nullptr : ::operator new(size, alignment);
}
#endif

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  triga::fuzz::Refusal(triga::fuzz::CopyOf({data, size}));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) try {
  std::string input(data, size);
  triga::fuzz::Random random(seed);
  triga::fuzz::ChosenTarget().mutate(input, random);
  return input.copy(data, most);
} catch (const triga::Error&) {
  return 0;
}

#ifndef TRIGA_WITH_LIBFUZZER
int main(int count, char** arguments) {
  for (const char* path : std::span(arguments, count).subspan(1)) {
    std::printf("%s\n", triga::fuzz::Refusal(triga::os::MapFile(path)).c_str());
  }
}
#endif
