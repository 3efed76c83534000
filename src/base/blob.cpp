#include "base/blob.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/os/pages.h"

namespace triga {

struct Blob::State {
  void Load() {
    if (loaded.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex);
    if (!load) return;
    const Blob source = load();
    if (source.size() != size) InvalidModel("stored data has {} bytes where {} are needed", source.size(), size);
    data = source.bytes().data();
    mapped = source.state_ && source.state_->mapped;
    owner = source.state_;
    load = nullptr;
    loaded.store(true, std::memory_order_release);
  }

  const std::byte* data = nullptr;
  size_t size = 0;
  bool mapped = false;
  std::shared_ptr<const void> owner;
  std::function<Blob()> load;
  std::atomic<bool> loaded = true;
  AlignedBytes storage;  ///< The bytes themselves if owned, otherwise their aligned copy, if one was asked for.
  std::mutex mutex;
};

Blob::Blob(AlignedBytes owned) : state_(std::make_shared<State>()) {
  state_->data = owned.data();
  state_->size = owned.size();
  state_->storage = std::move(owned);
}

Blob Blob::Copy(Bytes bytes) {
  AlignedBytes copy(bytes.size());
  std::copy(bytes.begin(), bytes.end(), copy.data());
  return Blob(std::move(copy));
}

Blob Blob::Borrow(Bytes bytes, std::shared_ptr<const void> owner) {
  auto state = std::make_shared<State>();
  state->data = bytes.data();
  state->size = bytes.size();
  state->owner = std::move(owner);
  return Blob(std::move(state));
}

Blob Blob::Mapped(Bytes bytes, std::shared_ptr<const void> owner) {
  Blob blob = Borrow(bytes, std::move(owner));
  blob.state_->mapped = true;
  return blob;
}

Blob Blob::Lazy(size_t size, std::function<Blob()> load) {
  auto state = std::make_shared<State>();
  state->size = size;
  state->load = std::move(load);
  state->loaded = false;
  return Blob(std::move(state));
}

size_t Blob::size() const { return state_ ? state_->size : 0; }

Bytes Blob::bytes() const {
  if (!state_) return {};
  state_->Load();
  return {state_->data, state_->size};
}

const std::byte* Blob::Aligned(size_t alignment) const {
  const Bytes in_place = bytes();
  if (!state_) return nullptr;
  if (in_place.data() && reinterpret_cast<uintptr_t>(in_place.data()) % alignment == 0) return in_place.data();
  const std::lock_guard lock(state_->mutex);
  if (state_->storage.data() == nullptr) {
    state_->storage = AlignedBytes(in_place.size());
    std::copy(in_place.begin(), in_place.end(), state_->storage.data());
    Evict();
  }
  return state_->storage.data();
}

Blob Blob::Slice(size_t offset, size_t size) const {
  if (offset > this->size() || size > this->size() - offset) {
    InvalidModel("{} bytes at offset {} lie past the end of the data, which has {}", size, offset, this->size());
  }
  Blob slice = Borrow(bytes().subspan(offset, size), state_);
  slice.state_->mapped = state_ && state_->mapped;
  return slice;
}

void Blob::Evict() const {
  if (state_ && state_->loaded.load(std::memory_order_acquire) && state_->mapped) {
    os::DropMappedPages({state_->data, state_->size});
  }
}

}  // namespace triga
