#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "drivers/rknn/library.h"

// The library's contexts, and the memory that they reach.
namespace triga::rknn {

class Context;
class Memory;

/// A part of a Memory.
struct Piece {
  const Memory* memory = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
};

/// Offsets into the NPU's memory keep to cache lines, so that flushing one piece leaves its neighbours alone.
inline constexpr size_t kPieceAlignment = 64;

/// A piece as one context knows it.
struct View {
  abi::Memory* memory = nullptr;
  uint64_t serial = 0;  ///< Unlike the address, it is never used again.
};

/// The views of one library. Each is made once, and lasts until its context or its memory ends. Safe to share.
class Views {
 public:
  explicit Views(const Library& library) : library_(library) {}

  const Library& library() const { return library_; }

  /// One with no memory if the NPU cannot reach the piece, as when it is not in a dma-buf.
  View Find(const Context& context, const Piece& piece);
  /// Ends those of a Context or a Memory.
  void Forget(const void* owner);

 private:
  const Library& library_;
  std::mutex mutex_;
  std::map<std::tuple<const Context*, const Memory*, size_t, size_t>, View> views_;
  uint64_t serial_ = 0;
};

/// A loaded model or a matrix product. One thread uses it at a time.
class Context {
 public:
  using Destroy = decltype(&abi::Functions::destroy);

  /// A copy keeps the `original` whose weights it shares.
  Context(Views& views, abi::Handle handle, Destroy destroy, std::shared_ptr<const Context> original = nullptr)
      : views_(views), handle_(handle), destroy_(destroy), original_(std::move(original)) {}
  Context(const Context&) = delete;
  ~Context();

  Views& views() const { return views_; }
  const Library& library() const { return views_.library(); }
  abi::Handle handle() const { return handle_; }

  /// Calls a function that takes the context first and allocates nothing. Throws kDevice if it cannot do `action`.
  template <class Function, class... Arguments>
  void Call(std::string_view action, Function abi::Functions::* function, Arguments... arguments) const {
    Check(library().Use(function, handle_, arguments...), action);
  }

  /// Whether the library has filled in `answer`.
  template <class Answer>
  bool Ask(abi::Question question, Answer& answer) const {
    return library().Use(&abi::Functions::query, handle_, question, &answer, sizeof answer) == abi::kSuccess;
  }

  /// Throws kDevice if the NPU cannot reach the piece.
  View Reach(const Piece& piece) const;
  void Sync(const View& view, abi::Sync direction) const;

 private:
  Views& views_;
  abi::Handle handle_;
  Destroy destroy_;
  std::shared_ptr<const Context> original_;
};

/// A buffer with a descriptor, mapped into this process.
class Memory {
 public:
  /// A dma-buf that the library allocates. It must not outlive `context`. Throws kDevice.
  Memory(const Context& context, size_t bytes);
  /// Someone else's, which the NPU may or may not reach.
  Memory(Views& views, int descriptor, void* data, size_t bytes)
      : views_(views), descriptor_(descriptor), data_(static_cast<std::byte*>(data)), bytes_(bytes) {}
  Memory(const Memory&) = delete;
  ~Memory();

  int descriptor() const { return descriptor_; }
  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  /// What the context that allocated it knows it as. The library itself keeps the caches right for such memory.
  abi::Memory* allocation() const { return allocation_; }

 private:
  Views& views_;
  const Context* allocator_ = nullptr;
  abi::Memory* allocation_ = nullptr;
  int descriptor_ = -1;
  std::byte* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace triga::rknn
