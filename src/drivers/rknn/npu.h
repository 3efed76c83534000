#pragma once

#include <atomic>
#include <list>

#include "base/blob.h"
#include "base/thread_pool.h"
#include "drivers/rknn/cores.h"
#include "drivers/rknn/multiplier.h"
#include "drivers/rknn/settings.h"

namespace triga::rknn {

/// The NPU, as all of this process's open devices share it. Safe to share between threads.
class Npu {
 public:
  /// Checks the board. Throws kDevice with what is missing and the remedy.
  static std::shared_ptr<Npu> Open(const Settings& settings, const Chip& chip);

  Npu(const Settings& settings, const Chip& chip);

  const Chip& chip() const { return chip_; }
  const std::string& library_version() const { return library_version_; }
  const std::string& kernel_version() const { return kernel_version_; }
  Cores& cores() { return cores_; }
  Views& views() { return views_; }
  /// One thread for each core.
  ThreadPool& threads();

  /// A context that lasts as long as the NPU, for memory that belongs to no other. Without one, allocating leaks.
  const Context& anchor() const { return anchor_.context(); }

  /// A new context for a blob. It shares its weights with any that has the same blob and flags.
  std::shared_ptr<const Context> Load(Bytes blob, uint32_t flags);

  /// Counts up, so that models can start on different cores.
  size_t NextTurn() { return turns_++; }

  /// Null if the NPU has no such products.
  const Tiling* TilingOf(abi::ProductType type) const;
  /// All products of a shape share one, since each costs descriptors. It is the caller's for as long as the loan is.
  Multiplier& MultiplierOn(const Cores::Loan& core, const ProductShape& shape);

  /// At least that much of the NPU's memory, with any contents, which goes back to a pool afterwards.
  std::shared_ptr<Memory> BorrowMemory(size_t bytes);

 private:
  const Chip& chip_;
  Library library_;
  std::string library_version_;
  std::string kernel_version_;
  Views views_{library_};
  Multiplier anchor_;
  Tiling float_tiling_;
  std::optional<Tiling> int8_tiling_;
  Cores cores_;
  std::atomic<size_t> turns_ = 0;
  std::list<Multiplier> multipliers_[kMostCores];  ///< The latest used comes first.

  std::mutex originals_mutex_;
  std::map<std::pair<uint64_t, uint32_t>, std::weak_ptr<const Context>> originals_;
  std::mutex pools_mutex_;
  std::vector<std::shared_ptr<Memory>> work_memories_;
  std::optional<ThreadPool> threads_;
};

}  // namespace triga::rknn
