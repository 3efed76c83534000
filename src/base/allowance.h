#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The limits on a file as a whole. Those on one tensor are in limits.h.
namespace triga {

/// The most nodes in a model as its file has them, those of a function counting once for each call.
inline constexpr int64_t kMaxNodes = 1'000'000;

/// Throws kLimit past kMaxNodes.
void CheckNodeCount(int64_t count);

/// The memory that reading one file may take. A file can name one of its parts again and again, or describe a sea of
/// zeros, and a short one would otherwise fill any machine.
class Allowance {
 public:
  explicit Allowance(size_t file_bytes) : file_bytes_(file_bytes) {}

  /// Throws kLimit once the total is out of all proportion to the file.
  void Spend(size_t bytes);
  size_t spent() const { return spent_; }
  /// For work whose parts may have paid for themselves: spends what is left of `bytes` since spent() was `mark`.
  void SpendRest(size_t mark, size_t bytes) { Spend(mark + bytes > spent_ ? mark + bytes - spent_ : 0); }

  std::string Copy(std::string_view text);

 private:
  size_t file_bytes_;
  size_t spent_ = 0;
};

}  // namespace triga
