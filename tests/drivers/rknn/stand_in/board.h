#pragma once

#include <fmt/core.h>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "drivers/rknn/abi.h"
#include "foreign/compilers/float16.h"

// A stand-in for librknnrt.so that is stricter than the real one wherever that is not documented. It takes its settings
// from board.txt, in its own folder, and writes what it is asked to do to journal.txt there.
namespace stand_in {

namespace abi = triga::rknn::abi;
using triga::Float16;

struct Chip {
  int cores;
  uint32_t block_bytes;  ///< Of C2, and of a row of a slab of A. Rows of pixels are aligned to as many elements.
  uint32_t b_columns;    ///< In a tile of int8; half as many of float16.
  uint32_t b_depth;      ///< In a tile of float16.
  int most_depth;
  bool multiplies_int8;
};

const Chip& TheChip();

/// The value of `key` in board.txt; empty without one.
std::string Setting(const std::string& key);
/// Each line of a text file, cut at its tabs.
std::vector<std::vector<std::string>> ReadLines(const std::string& path);

void Journal(const std::string& line);

/// Ends a call with that status.
struct Refusal {
  int status;
};

/// Refuses a call that breaks a rule, and journals it as a violation, unless `kept`.
void Require(bool kept, std::string_view rule, int status = abi::kInvalidParameter);

/// A dma-buf. The CPU's cache and the device's memory are apart, and only Sync moves bytes between them.
struct DmaBuffer {
  DmaBuffer(int descriptor, size_t bytes);
  ~DmaBuffer();

  uint64_t inode = 0;
  std::span<std::byte> cpu;
  std::vector<std::byte> device;
};

/// What an abi::Memory stands for.
struct Mapping {
  std::span<std::byte> cpu() const { return buffer->cpu.subspan(memory.offset, memory.bytes); }
  std::span<std::byte> device() const { return std::span(buffer->device).subspan(memory.offset, memory.bytes); }
  void Sync(abi::Sync direction) const;
  /// For the NPU to write: lines that the CPU has left dirty would later land on the result.
  std::span<std::byte> DeviceIfClean() const;

  abi::Memory memory;
  std::shared_ptr<DmaBuffer> buffer;
  bool imported;
};

/// As float16 or float32 it is NaN.
inline constexpr std::byte kPoison{0xff};

struct Context {
  virtual ~Context() = default;

  std::shared_ptr<Mapping> Find(const abi::Memory* memory) const;
  void SetCores(uint32_t mask, bool may_join);

  std::map<const abi::Memory*, std::shared_ptr<Mapping>> mappings;
  abi::Handle original = 0;
  uint32_t cores = 0;
  bool busy = false;
};

enum class Effect : uint8_t { kNone, kRuns, kAllocates };

/// Does the work of the export `function`, with the checks that all share, and returns its status. board.txt may give
/// the status of "fail FUNCTION". The context is null for handle 0.
int Serve(const char* function, abi::Handle handle, Effect effect, triga::FunctionRef<void(Context*)> work);

template <class Kind>
Kind& As(Context* context) {
  Require(dynamic_cast<Kind*>(context) != nullptr, "the context must be of the right kind", abi::kInvalidContext);
  return dynamic_cast<Kind&>(*context);
}

abi::Handle AddContext(std::unique_ptr<Context> context);
void RemoveContext(abi::Handle handle);

abi::Versions TheVersions();

}  // namespace stand_in

#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))

// So that the compiler holds each export to the driver's declaration.
namespace triga::rknn::abi {
#define TRIGA_DECLARE(name, ...) STAND_IN_EXPORT std::type_identity_t<__VA_ARGS__> rknn_##name;
TRIGA_RKNN_FUNCTIONS(TRIGA_DECLARE)
#undef TRIGA_DECLARE
}  // namespace triga::rknn::abi
