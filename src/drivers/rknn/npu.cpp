#include "drivers/rknn/npu.h"

#include <algorithm>
#include <bit>
#include <condition_variable>

#include "base/error.h"
#include "base/hash.h"
#include "drivers/rknn/board.h"

namespace triga::rknn {
namespace {

constexpr size_t kMultipliersPerCore = 32;

Multiplier SmallestMultiplier(Views& views, abi::ProductType type) {
  return {views, {type, 1, kProductMultiple, kProductMultiple}, 0};
}

/// The first call that reaches the kernel.
Multiplier MakeAnchor(Views& views) try {
  return SmallestMultiplier(views, abi::ProductType::kFloat16ToFloat32);
} catch (const Error& error) {
  Fail(ErrorCode::kDevice, "{}; see what `dmesg` says of RKNPU, and update the kernel and the library", error.what());
}

/// The RV1126B is reported to have no such products.
std::optional<Tiling> AskInt8Tiling(Views& views) try {
  return SmallestMultiplier(views, abi::ProductType::kInt8ToInt32).tiling();
} catch (const Error&) {
  return std::nullopt;
}

/// Keeps one Npu at a time for each library and chip: the locks that keep allocations from runs are those of one Npu.
class OpenNpus {
 public:
  std::shared_ptr<Npu> Share(const Settings& settings, const Chip& chip) {
    const Key key(settings.library, &chip);
    std::shared_ptr<Npu> npu;
    std::unique_lock lock(mutex_);
    // One that is listed and cannot be had is still freeing what it allocated.
    ended_.wait(lock, [&] { return !npus_.contains(key) || (npu = npus_[key].lock()); });
    if (npu) return npu;
    npu.reset(new Npu(settings, chip), [this, key](const Npu* unused) { End(key, unused); });
    npus_[key] = npu;
    return npu;
  }

 private:
  using Key = std::pair<std::string, const Chip*>;

  void End(const Key& key, const Npu* npu) {
    delete npu;
    const std::lock_guard lock(mutex_);
    npus_.erase(key);
    ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<Key, std::weak_ptr<Npu>> npus_;
};

}  // namespace

std::shared_ptr<Npu> Npu::Open(const Settings& settings, const Chip& chip) {
  RequireKernelDriver(settings.root);
  RequireRecentKernelDriver(KernelDriverVersion(settings.root));
  // Never destroyed, since a session may outlast this library's statics.
  static auto& open_npus = *new OpenNpus;
  return open_npus.Share(settings, chip);
}

Npu::Npu(const Settings& settings, const Chip& chip)
    : chip_(chip),
      library_(settings.library),
      library_version_(library_.version()),
      kernel_version_(KernelDriverVersion(settings.root)),
      anchor_(MakeAnchor(views_)),
      float_tiling_(anchor_.tiling()),
      int8_tiling_(AskInt8Tiling(views_)) {
  if (abi::Versions versions{}; anchor().Ask(abi::Question::kVersions, versions)) {
    const std::string_view library = TextIn(versions.library);
    if (library_version_.empty()) library_version_ = library.substr(0, library.find(' '));
    if (kernel_version_.empty()) kernel_version_ = TextIn(versions.kernel_driver);
  }
  RequireRecentKernelDriver(kernel_version_);
}

ThreadPool& Npu::threads() {
  const std::lock_guard lock(pools_mutex_);
  return threads_ ? *threads_ : threads_.emplace(chip_.cores);
}

std::shared_ptr<const Context> Npu::Load(Bytes blob, uint32_t flags) {
  const std::pair key(Hash(blob), flags);
  const std::lock_guard lock(originals_mutex_);
  std::erase_if(originals_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const Context> original = originals_[key].lock();
  abi::Handle handle = 0;
  if (original) {
    abi::Handle source = original->handle();
    Check(library_.Change(&abi::Functions::dup_context, &source, &handle), "copy a model's context");
    return std::make_shared<Context>(views_, handle, &abi::Functions::destroy, original);
  }
  const int status = library_.Change(&abi::Functions::init, &handle, const_cast<std::byte*>(blob.data()), blob.size(),
                                     flags | abi::kKeepNiceness, nullptr);
  if (status != abi::kSuccess) {
    Fail(ErrorCode::kDevice,
         "librknnrt.so {} rejected it (status {}: {}); make the package again with `triga compile --target {}`, and if "
         "that does not help, install the latest {}",
         library_version_, status, Explain(status), chip_.name, kWhereToGetLibrary);
  }
  originals_[key] = original = std::make_shared<Context>(views_, handle, &abi::Functions::destroy);
  return original;
}

const Tiling* Npu::TilingOf(abi::ProductType type) const {
  if (type == abi::ProductType::kFloat16ToFloat32) return &float_tiling_;
  return int8_tiling_ ? &*int8_tiling_ : nullptr;
}

Multiplier& Npu::MultiplierOn(const Cores::Loan& core, const ProductShape& shape) {
  std::list<Multiplier>& kept = multipliers_[std::countr_zero(core.mask())];
  if (const auto found = std::ranges::find(kept, shape, &Multiplier::shape); found != kept.end()) {
    kept.splice(kept.begin(), kept, found);
    return kept.front();
  }
  if (kept.size() == kMultipliersPerCore) kept.pop_back();
  // A chip with one core refuses every mask.
  return kept.emplace_front(views_, shape, chip_.cores > 1 ? core.mask() : 0);
}

std::shared_ptr<Memory> Npu::BorrowMemory(size_t bytes) {
  const std::lock_guard lock(pools_mutex_);
  // Counting through a copy orders this after another thread's release, which use_count alone does not.
  const auto idle = std::ranges::find(work_memories_, 2, [](std::shared_ptr<Memory> copy) { return copy.use_count(); });
  if (idle != work_memories_.end()) {
    if ((*idle)->bytes() >= bytes) return *idle;
    work_memories_.erase(idle);
  }
  // Room to spare keeps the allocations few while M grows.
  return work_memories_.emplace_back(std::make_shared<Memory>(anchor(), bytes + bytes / 2));
}

}  // namespace triga::rknn
