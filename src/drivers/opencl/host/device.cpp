#include "drivers/opencl/host/device.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "drivers/opencl/host/sources.h"

namespace triga::opencl {
namespace {

/// OpenCL has no empty buffers.
constexpr size_t kLeastBytes = 16;

/// The start of a compiler's log, on one line.
std::string Summary(std::string_view log) { return Join(Split(Trim(log.substr(0, 300)), '\n'), " "); }

/// `view`, which is released before the memory that it lies in, whichever handle goes first. OpenCL allows either
/// order, but not every driver survives it.
Memory HoldingItsParent(Memory view, Memory parent) {
  const auto both = std::make_shared<std::pair<Memory, Memory>>(std::move(parent), std::move(view));
  return {both, both->second.get()};
}

}  // namespace

std::shared_ptr<Device> Device::Open(const Api& api, const Hardware& hardware) {
  static std::mutex mutex;
  static std::map<cl_device_id, std::weak_ptr<Device>> devices;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Device> device = devices[hardware.id].lock();
  if (!device) devices[hardware.id] = device = std::make_shared<Device>(api, hardware);
  return device;
}

Device::Device(const Api& functions, const Hardware& properties)
    : api(functions),
      hardware(properties),
      identity_(fmt::format("{}; {}; {:x}", hardware.name, hardware.version, HashOfSources())),
      context_(Create("open the device", api.ReleaseContext, api.CreateContext, nullptr, 1, &hardware.id, nullptr,
                      nullptr)) {
  const auto make_queue = [&](cl_command_queue_properties flags) {
    return Create("make a queue", api.ReleaseCommandQueue, api.CreateCommandQueue, context(), hardware.id, flags);
  };
  queue_ = make_queue(0);
  timed_queue_ = make_queue(CL_QUEUE_PROFILING_ENABLE);
}

Memory Device::Allocate(size_t bytes, cl_mem_flags flags) const {
  return Create(fmt::format("allocate {} bytes", bytes), api.ReleaseMemObject, api.CreateBuffer, context(),
                CL_MEM_READ_WRITE | flags, std::max(bytes, kLeastBytes), nullptr);
}

Memory Device::Upload(Bytes bytes) const {
  if (bytes.empty()) return Allocate(0);
  return Create(fmt::format("upload {} bytes", bytes.size()), api.ReleaseMemObject, api.CreateBuffer, context(),
                CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.size(), const_cast<std::byte*>(bytes.data()));
}

Memory Device::Part(const Memory& whole, size_t offset, size_t bytes) const {
  const cl_buffer_region region{offset, bytes};
  return HoldingItsParent(Create("divide a buffer", api.ReleaseMemObject, api.CreateSubBuffer, whole.get(),
                                 CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region),
                          whole);
}

Memory Device::ImageOver(const Memory& buffer, size_t pixels, bool half) const {
  const cl_image_format format{CL_RGBA, static_cast<cl_channel_type>(half ? CL_HALF_FLOAT : CL_FLOAT)};
  cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = pixels};
  description.buffer = buffer.get();
  return HoldingItsParent(Create("make an image", api.ReleaseMemObject, api.CreateImage, context(), CL_MEM_READ_ONLY,
                                 &format, &description, nullptr),
                          buffer);
}

cl_program Device::Program(std::string_view name, const std::string& options, const Cache& cache) {
  const std::string key = fmt::format("opencl program; {}; {} {}", identity_, name, options);
  const std::lock_guard lock(program_mutex_);
  Handle<cl_program>& program = programs_[key];
  if (program) return program.get();

  if (const Blob binary = cache.Find(key)) program = Load(binary.bytes(), options);
  if (!program) {
    Log(LogLevel::kInfo, "opencl: compiling {} {}", name, options);
    program = Compile(name, options);
    if (const Blob binary = BinaryOf(program.get())) cache.Store(key, {&binary, 1});
  }
  return program.get();
}

Blob Device::Recall(const std::string& key, const Cache& cache) {
  const std::lock_guard lock(note_mutex_);
  const auto [entry, is_new] = notes_.try_emplace(key);
  if (const Blob kept = is_new ? cache.Find(key) : Blob()) entry->second = Blob::Copy(kept.bytes());
  return entry->second;
}

void Device::Remember(const std::string& key, const Blob& note, const Cache& cache) {
  const std::lock_guard lock(note_mutex_);
  notes_[key] = note;
  cache.Store(key, {&note, 1});
}

Handle<cl_program> Device::Load(Bytes binary, const std::string& options) const {
  const size_t size = binary.size();
  const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
  const cl_program loaded = api.CreateProgramWithBinary(context(), 1, &hardware.id, &size, &data, nullptr, nullptr);
  if (!loaded) return nullptr;
  const Handle<cl_program> program(loaded, api.ReleaseProgram);
  return api.BuildProgram(loaded, 1, &hardware.id, options.c_str(), nullptr, nullptr) == CL_SUCCESS ? program : nullptr;
}

Handle<cl_program> Device::Compile(std::string_view name, const std::string& options) const {
  const std::string source = SourceOf(name);
  const char* text = source.c_str();
  Handle<cl_program> program =
      Create("take a program", api.ReleaseProgram, api.CreateProgramWithSource, context(), 1, &text, nullptr);
  const cl_int status = api.BuildProgram(program.get(), 1, &hardware.id, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const std::string log = QueryText(api.GetProgramBuildInfo, program.get(), hardware.id, CL_PROGRAM_BUILD_LOG);
    Fail(ErrorCode::kDevice, "OpenCL could not build the kernel \"{}\": {}", name, Summary(log));
  }
  Check(status, fmt::format("build the kernel \"{}\"", name));
  return program;
}

Blob Device::BinaryOf(cl_program program) const {
  AlignedBytes binary(QueryNumber<size_t>(api.GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  std::byte* data = binary.data();
  if (binary.size() == 0 ||
      api.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr) != CL_SUCCESS) {
    return {};
  }
  return Blob(std::move(binary));
}

Turn::Turn(Device& device, bool timed)
    : api_(device.api), lock_(device.queue_mutex_), queue_((timed ? device.timed_queue_ : device.queue_).get()) {}

// After Finish the queue is empty, and this does not reach the device.
Turn::~Turn() { api_.Finish(queue_); }

void Turn::Finish() { Check(api_.Finish(queue_), "finish a run"); }

double Turn::SecondsOf(const Handle<cl_event>& event) const {
  const auto time = [&](cl_profiling_info key) {
    return QueryNumber<cl_ulong>(api_.GetEventProfilingInfo, event.get(), key);
  };
  return static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)) * 1e-9;
}

}  // namespace triga::opencl
