#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "drivers/rknn/stand_in/board.h"

// A memfd named "dmabuf" plays a dma-buf. Any other file is refused, as the kernel would refuse it.
namespace stand_in {
namespace {

constexpr int kCacheLine = 64;

/// By inode. Only calls that allocate touch this, and those never overlap.
auto& dma_buffers = *new std::map<uint64_t, std::weak_ptr<DmaBuffer>>;
int descriptors_held = 0;

std::shared_ptr<DmaBuffer> BufferBehind(int descriptor) {
  std::error_code missing;
  const std::string name = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor), missing);
  Require(!missing, "the descriptor must be open");
  if (!name.starts_with("/memfd:dmabuf")) {
    Journal("refused memory");
    throw Refusal{abi::kFailed};
  }
  struct stat status{};
  fstat(descriptor, &status);
  std::shared_ptr<DmaBuffer> buffer = dma_buffers[status.st_ino].lock();
  if (!buffer) dma_buffers[status.st_ino] = buffer = std::make_shared<DmaBuffer>(descriptor, status.st_size);
  buffer->inode = status.st_ino;
  return buffer;
}

abi::Memory* AddMapping(Context* context, const Mapping& mapping) {
  const auto kept = std::make_shared<Mapping>(mapping);
  As<Context>(context).mappings[&kept->memory] = kept;
  return &kept->memory;
}

}  // namespace

DmaBuffer::DmaBuffer(int descriptor, size_t bytes)
    : cpu(static_cast<std::byte*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)), bytes),
      device(bytes, kPoison) {}

DmaBuffer::~DmaBuffer() { munmap(cpu.data(), cpu.size()); }

void Mapping::Sync(abi::Sync direction) const {
  const auto [from, to] = direction == abi::Sync::kToDevice ? std::pair(cpu(), device()) : std::pair(device(), cpu());
  // Several cores flush the same A at once.
  if (!std::ranges::equal(from, to)) std::ranges::copy(from, to.begin());
}

std::span<std::byte> Mapping::DeviceIfClean() const {
  Require(std::ranges::equal(cpu(), device()), "the CPU's writes must be flushed before the NPU writes there");
  return device();
}

std::shared_ptr<Mapping> Context::Find(const abi::Memory* memory) const {
  Require(mappings.contains(memory), "the memory must be alive, and this context's");
  return mappings.at(memory);
}

STAND_IN_EXPORT abi::Memory* rknn_create_mem(abi::Handle handle, uint32_t bytes) {
  abi::Memory* memory = nullptr;
  Serve("create_mem", handle, Effect::kAllocates, [&](Context* context) {
    Require(context != nullptr && bytes > 0, "memory needs a context and a size");
    if (descriptors_held == std::stoi(Setting("descriptors"))) throw Refusal{abi::kOutOfMemory};
    const int descriptor = memfd_create("dmabuf", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ftruncate(descriptor, bytes) != 0) throw Refusal{abi::kOutOfMemory};
    ++descriptors_held;
    const std::shared_ptr<DmaBuffer> buffer = BufferBehind(descriptor);
    std::ranges::fill(buffer->cpu, kPoison);
    memory = AddMapping(context, {{.address = buffer->cpu.data(), .descriptor = descriptor, .bytes = bytes}, buffer});
    Journal(fmt::format("allocate {}", bytes));
  });
  return memory;
}

STAND_IN_EXPORT abi::Memory* rknn_create_mem_from_fd(abi::Handle handle, int32_t descriptor, void* start,
                                                     uint32_t bytes, int32_t offset) {
  abi::Memory* memory = nullptr;
  Serve("create_mem_from_fd", handle, Effect::kAllocates, [&](Context* context) {
    const std::shared_ptr<DmaBuffer> buffer = BufferBehind(descriptor);
    Require(offset >= 0 && bytes > 0 && size_t{bytes} + offset <= buffer->cpu.size(), "a view must lie in its buffer");
    Require(offset % kCacheLine == 0, "a view must start on a cache line");
    Require(start != nullptr && reinterpret_cast<uintptr_t>(start) % getpagesize() == 0,
            "the address must be that of the mapping, without the offset");
    memory = AddMapping(context, {{start, 0, descriptor, offset, bytes}, buffer, true});
    Journal(fmt::format("import {}", bytes));
  });
  return memory;
}

STAND_IN_EXPORT int rknn_destroy_mem(abi::Handle handle, abi::Memory* memory) {
  return Serve("destroy_mem", handle, Effect::kAllocates, [&](Context* context) {
    const std::shared_ptr<Mapping> mapping = As<Context>(context).Find(memory);
    context->mappings.erase(memory);
    if (mapping->imported) return;
    close(mapping->memory.descriptor);
    --descriptors_held;
  });
}

STAND_IN_EXPORT int rknn_mem_sync(abi::Handle handle, abi::Memory* memory, abi::Sync direction) {
  return Serve("mem_sync", handle, Effect::kNone,
               [&](Context* context) { As<Context>(context).Find(memory)->Sync(direction); });
}

}  // namespace stand_in
