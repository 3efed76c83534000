#include "base/allowance.h"

#include "base/error.h"

namespace triga {
namespace {

constexpr size_t kBytesForAnyFile = size_t{64} << 20;
constexpr size_t kBytesForEachByte = 128;

}  // namespace

void CheckNodeCount(int64_t count) {
  if (count > kMaxNodes) Fail(ErrorCode::kLimit, "the model has too many nodes: the limit is {}", kMaxNodes);
}

void Allowance::Spend(size_t bytes) {
  const size_t limit = kBytesForAnyFile + kBytesForEachByte * file_bytes_;
  if (bytes > limit - spent_) {
    Fail(ErrorCode::kLimit, "{} bytes expand to too many nodes, names or zeros: the limit for them is {} bytes",
         file_bytes_, limit);
  }
  spent_ += bytes;
}

std::string Allowance::Copy(std::string_view text) {
  Spend(text.size());
  return std::string(text);
}

}  // namespace triga
