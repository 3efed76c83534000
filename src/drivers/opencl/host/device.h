#pragma once

#include <map>
#include <mutex>

#include "base/blob.h"
#include "device/cache.h"
#include "drivers/opencl/host/hardware.h"

namespace triga::opencl {

using Memory = Handle<cl_mem>;

/// One OpenCL device with its context and its programs. Safe to share between threads. Failures throw kDevice.
class Device {
 public:
  /// The process has one for each piece of hardware, so that sessions share programs and take turns.
  static std::shared_ptr<Device> Open(const Api& api, const Hardware& hardware);
  Device(const Api& functions, const Hardware& properties);

  Memory Allocate(size_t bytes, cl_mem_flags flags = 0) const;
  Memory Upload(Bytes bytes) const;
  /// `offset` is a multiple of the hardware's buffer_alignment.
  Memory Part(const Memory& whole, size_t offset, size_t bytes) const;
  /// `buffer` as an image whose pixels are four floats or, if `half`, four float16.
  Memory ImageOver(const Memory& buffer, size_t pixels, bool half) const;

  /// The program whose kernel is `name`, built with `options`: from this process, from `cache`, or else compiled.
  cl_program Program(std::string_view name, const std::string& options, const Cache& cache);

  /// What Remember was given for `key` by this process or, through `cache`, by another; or no blob.
  Blob Recall(const std::string& key, const Cache& cache);
  void Remember(const std::string& key, const Blob& note, const Cache& cache);

  /// Names everything on which programs and tuning depend: the hardware, its driver and the kernels' text.
  const std::string& identity() const { return identity_; }
  cl_context context() const { return context_.get(); }

  const Api api;
  const Hardware hardware;

 private:
  friend class Turn;

  Handle<cl_program> Load(Bytes binary, const std::string& options) const;
  Handle<cl_program> Compile(std::string_view name, const std::string& options) const;
  Blob BinaryOf(cl_program program) const;

  std::string identity_;
  Handle<cl_context> context_;
  std::mutex queue_mutex_;
  Handle<cl_command_queue> queue_;
  Handle<cl_command_queue> timed_queue_;
  std::mutex program_mutex_;
  std::map<std::string, Handle<cl_program>> programs_;
  std::mutex note_mutex_;
  std::map<std::string, Blob> notes_;
};

/// The sole use of a device's queue. It ends by waiting for what was queued, even after an error, so commands may
/// refer to any memory that outlives it.
class Turn {
 public:
  /// Commands of a `timed` turn can give events with times.
  explicit Turn(Device& device, bool timed = false);
  ~Turn();

  cl_command_queue queue() const { return queue_; }
  /// Waits for the commands so far, and throws if one failed.
  void Finish();
  /// The time that a finished command of a timed turn took on the device.
  double SecondsOf(const Handle<cl_event>& event) const;

 private:
  const Api& api_;
  std::lock_guard<std::mutex> lock_;
  cl_command_queue queue_;
};

}  // namespace triga::opencl
