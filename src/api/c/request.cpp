#include "runtime/request.h"

#include <atomic>

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "api/c/worker.h"
#include "api/c_tensor.h"
#include "base/clock.h"

using triga::Given;
using triga::Guard;
using triga::InvalidArgument;

struct triga_request {
  explicit triga_request(std::shared_ptr<const triga::Session> opened)
      : session(std::move(opened)),
        request(*session),
        input_buffers(session->inputs().size()),
        output_buffers(session->outputs().size()) {}

  /// From here on the run can be cancelled, and its time counts.
  void Begin() {
    cancellation.Reset();
    if (timeout != 0) cancellation.SetDeadline(triga::Now() + timeout);
    running = true;
    if (closing) cancellation.Cancel();
  }

  triga_status Finish() {
    cancellation.PollOnThisThread();
    const triga_status status = Guard([&] {
      profile.clear();
      shown_profile.clear();
      request.Run({.cancellation = &cancellation, .profile = profiling ? &profile : nullptr});
      ShowMeasurements();
    });
    running = false;
    return status;
  }

  void FinishAndCallBack() {
    const triga_run_callback done = callback;
    void* const data = callback_data;
    const triga_status status = async_status = Finish();
    if (status != TRIGA_OK) async_error = triga_last_error();
    if (done != nullptr) done(data, this, status);
  }

  void ShowMeasurements() {
    const triga::MemoryUse use = request.memory();
    memory = {use.arena_bytes, use.peak_live_bytes, use.boundary_bytes};
    profile_nodes.clear();
    for (const triga::ProfileEntry& entry : profile) {
      const auto& nodes = profile_nodes.emplace_back(triga::NamesOf(entry.origins));
      shown_profile.push_back(
          {entry.device.c_str(), entry.kernel.c_str(), nodes.size(), nodes.data(), entry.seconds, entry.operations});
    }
  }

  std::shared_ptr<const triga::Session> session;
  triga::Request request;
  /// The caller's buffers that are in use, kept alive.
  std::vector<std::shared_ptr<triga::Buffer>> input_buffers;
  std::vector<std::shared_ptr<triga::Buffer>> output_buffers;

  triga::Cancellation cancellation;
  double timeout = 0;
  std::atomic<bool> running = false;
  std::atomic<bool> closing = false;

  bool profiling = false;
  std::vector<triga::ProfileEntry> profile;
  std::vector<std::vector<const char*>> profile_nodes;
  std::vector<triga_profile_entry> shown_profile;
  triga_memory_use memory{};

  triga_run_callback callback = nullptr;
  void* callback_data = nullptr;
  triga_status async_status = TRIGA_OK;
  std::string async_error;
  triga::Worker worker;  ///< Last, so that it ends before anything that it uses.
};

namespace {

/// Guard, for a call that needs the request to be idle.
triga_status WhenIdle(const triga_request* request, triga::FunctionRef<void()> body) {
  return Guard([&] {
    if (Given(request, "request")->running) InvalidArgument("the request is running; wait for it, or use another");
    body();
  });
}

void RequireWithin(const triga::Buffer& buffer, uintptr_t offset, size_t size) {
  if (offset > buffer.size() || size > buffer.size() - offset) {
    InvalidArgument("the tensor's {} bytes do not lie within the buffer, which has {}", size, buffer.size());
  }
}

void RequireOutput(const triga_request& request, size_t index) {
  const size_t count = request.session->outputs().size();
  if (index >= count) InvalidArgument("there is no output {}; the model has {}", index, count);
  if (request.request.outputs().empty()) InvalidArgument("there are no outputs until a run has succeeded");
}

}  // namespace

triga_status triga_request_create(const triga_session* session, triga_request** request) {
  return triga::Create(request, "request", [&] { return new triga_request(Given(session, "session")->session); });
}

void triga_request_destroy(triga_request* request) {
  if (request == nullptr) return;
  request->closing = true;
  request->cancellation.Cancel();
  if (Guard([&] { request->worker.Wait(); }) == TRIGA_OK) delete request;
}

triga_status triga_request_set_input(triga_request* request, size_t index, const triga_tensor* tensor) {
  return WhenIdle(request, [&] {
    request->request.SetInput(index, triga::InputFromC(*request->session, index, *Given(tensor, "tensor")));
    request->input_buffers[index].reset();
  });
}

triga_status triga_request_set_input_buffer(triga_request* request, size_t index, const triga_tensor* tensor,
                                            const triga_buffer* buffer) {
  return WhenIdle(request, [&] {
    const triga::TensorView view = triga::InputFromC(*request->session, index, *Given(tensor, "tensor"));
    const auto& memory = Given(buffer, "buffer")->buffer;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(view.data) - reinterpret_cast<uintptr_t>(memory->data());
    RequireWithin(*memory, offset, view.bytes());
    request->request.SetInput(index, view, memory.get());
    request->input_buffers[index] = memory;
  });
}

triga_status triga_request_clear_inputs(triga_request* request) {
  return WhenIdle(request, [&] {
    request->request.ClearInputs();
    for (auto& buffer : request->input_buffers) buffer.reset();
  });
}

triga_status triga_request_set_output_memory(triga_request* request, size_t index, void* data, size_t capacity) {
  return WhenIdle(request, [&] {
    request->request.SetOutputMemory(index, {static_cast<std::byte*>(data)}, capacity);
    request->output_buffers[index].reset();
  });
}

triga_status triga_request_set_output_buffer(triga_request* request, size_t index, const triga_buffer* buffer,
                                             size_t offset, size_t capacity) {
  return WhenIdle(request, [&] {
    const auto& memory = Given(buffer, "buffer")->buffer;
    RequireWithin(*memory, offset, capacity);
    request->request.SetOutputMemory(index, {memory->data() + offset, memory.get()}, capacity);
    request->output_buffers[index] = memory;
  });
}

triga_status triga_request_output(const triga_request* request, size_t index, triga_tensor* tensor) {
  return WhenIdle(request, [&] {
    RequireOutput(*request, index);
    *Given(tensor, "tensor") = triga::ToC(request->request.Output(index));
  });
}

triga_status triga_request_keep_output(const triga_request* request, size_t index, triga_buffer** buffer) {
  if (buffer != nullptr) *buffer = nullptr;
  return WhenIdle(request, [&] {
    RequireOutput(*request, index);
    std::shared_ptr<triga::Buffer> kept = request->request.KeepOutput(index);
    if (!kept) InvalidArgument("output {} is in the caller's own memory", index);
    triga_buffer*& result = *Given(buffer, "buffer");
    result = new triga_buffer{std::move(kept)};
  });
}

triga_status triga_request_run(triga_request* request) {
  const triga_status status = WhenIdle(request, [&] { request->Begin(); });
  return status == TRIGA_OK ? request->Finish() : status;
}

triga_status triga_request_run_async(triga_request* request, triga_run_callback callback, void* user_data) {
  return WhenIdle(request, [&] {
    if (request->closing) triga::Fail(triga::ErrorCode::kCancelled, "the request is being destroyed");
    request->callback = callback;
    request->callback_data = user_data;
    request->Begin();
    try {
      request->worker.Start([request] { request->FinishAndCallBack(); });
    } catch (...) {
      request->running = false;
      throw;
    }
  });
}

triga_status triga_request_wait(triga_request* request) {
  const triga_status status = Guard([&] { Given(request, "request")->worker.Wait(); });
  if (status != TRIGA_OK || request->async_status == TRIGA_OK) return status;
  return triga::ReportError(request->async_status, request->async_error.c_str());
}

void triga_request_cancel(triga_request* request) {
  if (request != nullptr) request->cancellation.Cancel();
}

triga_status triga_request_set_timeout(triga_request* request, double seconds) {
  return WhenIdle(request, [&] {
    if (!(seconds >= 0)) InvalidArgument("the timeout is {}, but must be a number of seconds, or 0 for none", seconds);
    request->timeout = seconds;
  });
}

triga_status triga_request_set_poll_callback(triga_request* request, bool (*wants_stop)(void*), void* user_data) {
  return WhenIdle(request, [&] { request->cancellation.SetPoll(wants_stop, user_data); });
}

triga_status triga_request_bind_state(triga_request* request, size_t output, size_t input,
                                      const triga_tensor* initial) {
  return WhenIdle(request, [&] {
    request->request.BindState(output, input,
                               initial ? triga::InputFromC(*request->session, input, *initial) : triga::TensorView{});
  });
}

triga_status triga_request_state(const triga_request* request, size_t input, triga_tensor* tensor) {
  return WhenIdle(request, [&] { *Given(tensor, "tensor") = triga::ToC(request->request.State(input)); });
}

triga_status triga_request_reset_state(triga_request* request) {
  return WhenIdle(request, [&] { request->request.ResetState(); });
}

triga_status triga_request_set_profiling(triga_request* request, bool enabled) {
  return WhenIdle(request, [&] { request->profiling = enabled; });
}

const triga_profile_entry* triga_request_profile(const triga_request* request, size_t index) {
  return request && !request->running ? triga::ElementOrNull(request->shown_profile, index) : nullptr;
}

const triga_memory_use* triga_request_memory(const triga_request* request) {
  return request && !request->running ? &request->memory : nullptr;
}
