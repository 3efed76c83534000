// Triga for C++17 and later: owners for the C API's handles, and exceptions for its errors. The C headers say what
// each call does.
//
//   triga::Session session("model.onnx", triga::Options().AddDevice("cpu"));
//   triga::Request request(session);
//   request.SetInput(0, triga::MakeTensor(pixels.data(), pixels.size(), {1, 3, 224, 224})).Run();
//   const float* scores = triga::DataOf<float>(request.Output(0));
#ifndef TRIGA_TRIGA_HPP
#define TRIGA_TRIGA_HPP

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "triga/triga.h"

namespace triga {
// Keeps these symbols apart from those inside the library, and from a later wrapper's.
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  Error(triga_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  triga_status status() const { return status_; }

 private:
  triga_status status_;
};

/// Throws the last error unless `status` is TRIGA_OK.
inline void Check(triga_status status) {
  if (status != TRIGA_OK) throw Error(status, triga_last_error());
}

namespace detail {

inline const char* CString(const std::string& text) {
  if (text.find('\0') != std::string::npos) throw Error(TRIGA_INVALID_ARGUMENT, "a name or path holds a zero byte");
  return text.c_str();
}

/// The sole owner of a C handle.
template <class T, void (*kDestroy)(T*)>
class Handle {
 public:
  T* get() const { return handle_.get(); }

 protected:
  /// Takes the handle that `make` gives through its last argument.
  template <class Make, class... Arguments>
  explicit Handle(Make* make, Arguments... arguments) {
    T* made = nullptr;
    Check(make(arguments..., &made));
    handle_.reset(made);
  }

 private:
  struct Destroy {
    void operator()(T* handle) const { kDestroy(handle); }
  };
  std::unique_ptr<T, Destroy> handle_;
};

/// Every element of a C list that ends with NULL, converted.
template <class Get, class List, class Convert>
auto Collect(Get* get, const List* list, Convert convert) {
  std::vector<decltype(convert(get(list, 0)))> elements;
  for (size_t index = 0; const auto* element = get(list, index); ++index) elements.push_back(convert(element));
  return elements;
}

}  // namespace detail

using Tensor = triga_tensor;

template <class T>
constexpr triga_dtype DTypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "for float16, fill in a Tensor yourself");
  if (std::is_same_v<T, bool>) return TRIGA_BOOL;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? TRIGA_FLOAT32 : TRIGA_FLOAT64;
  if (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? TRIGA_INT8 : sizeof(T) == 2 ? TRIGA_INT16 : sizeof(T) == 4 ? TRIGA_INT32 : TRIGA_INT64;
  }
  return sizeof(T) == 1 ? TRIGA_UINT8 : sizeof(T) == 2 ? TRIGA_UINT16 : sizeof(T) == 4 ? TRIGA_UINT32 : TRIGA_UINT64;
}

/// Describes `count` elements as an input, without copying them.
template <class T>
Tensor MakeTensor(const T* data, size_t count, const std::vector<int64_t>& shape) {
  if (shape.size() > TRIGA_MAX_RANK) throw Error(TRIGA_LIMIT_EXCEEDED, "the shape has over TRIGA_MAX_RANK axes");
  Tensor tensor{DTypeOf<T>(), static_cast<int32_t>(shape.size()), {}, const_cast<T*>(data), count * sizeof(T)};
  for (size_t axis = 0; axis < shape.size(); ++axis) tensor.shape[axis] = shape[axis];
  return tensor;
}

/// The elements of a tensor, which must be of type T.
template <class T>
const T* DataOf(const Tensor& tensor) {
  if (tensor.dtype != DTypeOf<T>()) {
    throw Error(TRIGA_INVALID_ARGUMENT, std::string("the tensor is not ") + triga_dtype_name(DTypeOf<T>()));
  }
  return static_cast<const T*>(tensor.data);
}

class Options : public detail::Handle<triga_options, triga_options_destroy> {
 public:
  Options() : Handle(triga_options_create) {}

  Options& AddDevice(const std::string& name) { return Do(triga_options_add_device, detail::CString(name)); }
  Options& Pin(const std::string& node, const std::string& device) {
    return Do(triga_options_pin, detail::CString(node), detail::CString(device));
  }
  Options& Set(const std::string& key, const std::string& value) {
    return Do(triga_options_set, detail::CString(key), detail::CString(value));
  }
  Options& SetThreads(int threads) { return Do(triga_options_set_threads, threads); }
  Options& ShareThreads(bool share = true) { return Do(triga_options_share_threads, share); }
  Options& AllowFp16(bool allow = true) { return Do(triga_options_allow_fp16, allow); }
  Options& SetPriority(triga_priority priority) { return Do(triga_options_set_priority, priority); }
  Options& SetPerformanceMode(triga_performance_mode mode) { return Do(triga_options_set_performance_mode, mode); }
  Options& SetSignature(const std::string& name) { return Do(triga_options_set_signature, detail::CString(name)); }
  Options& SetPollCallback(bool (*wants_stop)(void*), void* user_data) {
    return Do(triga_options_set_poll_callback, wants_stop, user_data);
  }
  Options& AddCustomOp(const triga_custom_op& op) { return Do(triga_options_add_custom_op, &op); }
  Options& LoadCustomOps(const std::string& path) { return Do(triga_options_load_custom_ops, detail::CString(path)); }

 private:
  template <class Function, class... Arguments>
  Options& Do(Function* function, Arguments... arguments) {
    Check(function(get(), arguments...));
    return *this;
  }
};

class CompileOptions : public detail::Handle<triga_compile_options, triga_compile_options_destroy> {
 public:
  CompileOptions() : Handle(triga_compile_options_create) {}

  CompileOptions& AddShape(const std::string& input, const std::vector<int64_t>& shape) {
    return Done(triga_compile_options_add_shape(get(), detail::CString(input), shape.data(), shape.size()));
  }
  CompileOptions& SetPadding(const std::string& input, size_t axis, double value) {
    return Done(triga_compile_options_set_padding(get(), detail::CString(input), axis, value));
  }
  CompileOptions& AddLabel(const std::string& label) {
    return Done(triga_compile_options_add_label(get(), detail::CString(label)));
  }
  CompileOptions& SetMetadata(const std::string& key, const std::string& value) {
    return Done(triga_compile_options_set_metadata(get(), detail::CString(key), detail::CString(value)));
  }
  CompileOptions& SetPreprocessing(const std::string& input, const std::string& key, const std::string& value) {
    using detail::CString;
    return Done(triga_compile_options_set_preprocessing(get(), CString(input), CString(key), CString(value)));
  }
  CompileOptions& AddTarget(const std::string& chip) {
    return Done(triga_compile_options_add_target(get(), detail::CString(chip)));
  }
  CompileOptions& SetTaps(bool taps) { return Done(triga_compile_options_set_taps(get(), taps)); }
  CompileOptions& SetPlan(const std::string& path) {
    return Done(triga_compile_options_set_plan(get(), detail::CString(path)));
  }
  CompileOptions& SetQuantization(const std::string& key, const std::string& value) {
    return Done(triga_compile_options_set_quantization(get(), detail::CString(key), detail::CString(value)));
  }
  CompileOptions& SetCalibration(size_t count, triga_sample_callback read, void* user_data) {
    return Done(triga_compile_options_set_calibration(get(), count, read, user_data));
  }
  CompileOptions& SetValidation(size_t count, triga_sample_callback read, void* user_data) {
    return Done(triga_compile_options_set_validation(get(), count, read, user_data));
  }
  CompileOptions& SetMeasure(triga_measure_callback measure, void* user_data) {
    return Done(triga_compile_options_set_measure(get(), measure, user_data));
  }
  CompileOptions& SetProgress(triga_progress_callback progress, void* user_data) {
    return Done(triga_compile_options_set_progress(get(), progress, user_data));
  }
  CompileOptions& SetReport(triga_report_callback report, void* user_data) {
    return Done(triga_compile_options_set_report(get(), report, user_data));
  }

 private:
  CompileOptions& Done(triga_status status) {
    Check(status);
    return *this;
  }
};

inline void Compile(const std::string& source, const std::string& destination, const CompileOptions& options = {},
                    const Options& reading = {}) {
  Check(triga_compile(detail::CString(source), detail::CString(destination), reading.get(), options.get()));
}

class Tuning : public detail::Handle<triga_tuning, triga_tuning_destroy> {
 public:
  /// With no `destination`, the plan goes to the cache.
  Tuning(const std::string& source, const std::map<std::string, Tensor>& inputs, const Options& options = {},
         double seconds = 30, const std::string& destination = "")
      : Handle(triga_tune, detail::CString(source), destination.empty() ? nullptr : detail::CString(destination),
               options.get(), Names(inputs).data(), Tensors(inputs).data(), inputs.size(), seconds) {}

  /// The pointers are valid as long as this.
  std::vector<const triga_candidate*> Candidates() const {
    return detail::Collect(triga_tuning_candidate, get(), [](const triga_candidate* each) { return each; });
  }
  std::vector<const triga_finding*> Findings() const {
    return detail::Collect(triga_tuning_finding, get(), [](const triga_finding* each) { return each; });
  }

 private:
  static std::vector<const char*> Names(const std::map<std::string, Tensor>& inputs) {
    std::vector<const char*> names;
    for (const auto& input : inputs) names.push_back(detail::CString(input.first));
    return names;
  }
  static std::vector<Tensor> Tensors(const std::map<std::string, Tensor>& inputs) {
    std::vector<Tensor> tensors;
    for (const auto& input : inputs) tensors.push_back(input.second);
    return tensors;
  }
};

struct Device {
  std::string name;
  std::string kind;
  bool available;
  std::string reason;
};

inline std::vector<Device> Devices(const Options& options = {}) {
  struct List : detail::Handle<triga_device_list, triga_device_list_destroy> {
    explicit List(const Options& given) : Handle(triga_device_list_create, given.get()) {}
  };
  return detail::Collect(triga_device_list_get, List(options).get(), [](const triga_device* device) {
    return Device{device->name, device->kind, device->available, device->reason};
  });
}

struct NodeSupport {
  std::string name;
  std::string type;
  bool supported;
  std::string reason;
};

inline std::vector<NodeSupport> SupportOfNodes(const void* data, size_t size, const Options& options = {}) {
  struct List : detail::Handle<triga_support, triga_support_destroy> {
    List(const void* bytes, size_t count, const Options& given)
        : Handle(triga_support_create, bytes, count, given.get()) {}
  };
  return detail::Collect(triga_support_get, List(data, size, options).get(), [](const triga_node_support* node) {
    return NodeSupport{node->name, node->type, node->supported, node->reason};
  });
}

class Buffer : public detail::Handle<triga_buffer, triga_buffer_destroy> {
 public:
  static Buffer Allocate(size_t size) { return Buffer(triga_buffer_allocate, size); }
  static Buffer Import(int descriptor, size_t size) { return Buffer(triga_buffer_import, descriptor, size); }

  void* data() const { return triga_buffer_data(get()); }
  size_t size() const { return triga_buffer_size(get()); }
  int descriptor() const { return triga_buffer_descriptor(get()); }

 private:
  friend class MatMul;
  friend class Request;
  template <class Make, class... Arguments>
  explicit Buffer(Make* make, Arguments... arguments) : Handle(make, arguments...) {}
};

struct Region {
  std::string device;
  std::vector<std::string> nodes;
  std::string reason;
};

class Session : public detail::Handle<triga_session, triga_session_close> {
 public:
  explicit Session(const std::string& path, const Options& options = {})
      : Handle(triga_session_open, detail::CString(path), options.get()) {}
  Session(const void* data, size_t size, const Options& options = {})
      : Handle(triga_session_open_memory, data, size, options.get()) {}

  /// The pointers are valid as long as the session.
  std::vector<const triga_tensor_info*> Inputs() const { return detail::Collect(triga_session_input, get(), Same); }
  std::vector<const triga_tensor_info*> Outputs() const { return detail::Collect(triga_session_output, get(), Same); }
  size_t FindInput(const std::string& name) const { return Find(triga_session_find_input, name); }
  size_t FindOutput(const std::string& name) const { return Find(triga_session_find_output, name); }
  bool HasState() const { return triga_session_has_state(get()); }

  std::vector<std::string> Labels() const { return detail::Collect(triga_session_label, get(), Copy); }

  std::map<std::string, std::string> Metadata() const {
    std::map<std::string, std::string> metadata;
    for (const std::string& key : detail::Collect(triga_session_metadata_key, get(), Copy)) {
      if (const char* value = triga_session_metadata(get(), key.c_str())) metadata[key] = value;
    }
    return metadata;
  }

  std::vector<Region> Placement() const {
    struct List : detail::Handle<triga_placement, triga_placement_destroy> {
      explicit List(const triga_session* session) : Handle(triga_placement_create, session) {}
    };
    return detail::Collect(triga_placement_get, List(get()).get(), [](const triga_placed_region* region) {
      return Region{region->device, {region->nodes, region->nodes + region->node_count}, region->reason};
    });
  }

 private:
  static const triga_tensor_info* Same(const triga_tensor_info* info) { return info; }
  static std::string Copy(const char* text) { return text; }

  size_t Find(decltype(triga_session_find_input)* find, const std::string& name) const {
    size_t index = 0;
    Check(find(get(), detail::CString(name), &index));
    return index;
  }
};

class Request : public detail::Handle<triga_request, triga_request_destroy> {
 public:
  explicit Request(const Session& session) : Handle(triga_request_create, session.get()) {}

  Request& SetInput(size_t index, const Tensor& tensor) { return Do(triga_request_set_input, index, &tensor); }
  Request& SetInput(size_t index, const Tensor& tensor, const Buffer& buffer) {
    return Do(triga_request_set_input_buffer, index, &tensor, buffer.get());
  }
  Request& ClearInputs() { return Do(triga_request_clear_inputs); }
  Request& SetOutputMemory(size_t index, void* data, size_t capacity) {
    return Do(triga_request_set_output_memory, index, data, capacity);
  }
  Request& SetOutputBuffer(size_t index, const Buffer& buffer, size_t offset, size_t capacity) {
    return Do(triga_request_set_output_buffer, index, buffer.get(), offset, capacity);
  }
  Tensor Output(size_t index) const { return Read(triga_request_output, index); }
  Buffer KeepOutput(size_t index) const { return Buffer(triga_request_keep_output, get(), index); }

  Request& Run() { return Do(triga_request_run); }
  Request& RunAsync(triga_run_callback callback = nullptr, void* user_data = nullptr) {
    return Do(triga_request_run_async, callback, user_data);
  }
  Request& Wait() { return Do(triga_request_wait); }
  void Cancel() const { triga_request_cancel(get()); }
  Request& SetTimeout(double seconds) { return Do(triga_request_set_timeout, seconds); }
  Request& SetPollCallback(bool (*wants_stop)(void*), void* user_data) {
    return Do(triga_request_set_poll_callback, wants_stop, user_data);
  }

  Request& BindState(size_t output, size_t input, const Tensor* initial = nullptr) {
    return Do(triga_request_bind_state, output, input, initial);
  }
  Tensor State(size_t input) const { return Read(triga_request_state, input); }
  Request& ResetState() { return Do(triga_request_reset_state); }

  Request& SetProfiling(bool enabled) { return Do(triga_request_set_profiling, enabled); }
  /// The pointers are valid until the next run.
  std::vector<const triga_profile_entry*> Profile() const {
    return detail::Collect(triga_request_profile, get(), [](const triga_profile_entry* entry) { return entry; });
  }
  const triga_memory_use* Memory() const { return triga_request_memory(get()); }

 private:
  template <class Function, class... Arguments>
  Request& Do(Function* function, Arguments... arguments) {
    Check(function(get(), arguments...));
    return *this;
  }

  Tensor Read(decltype(triga_request_output)* read, size_t index) const {
    Tensor tensor;
    Check(read(get(), index, &tensor));
    return tensor;
  }
};

class Pipeline : public detail::Handle<triga_pipeline, triga_pipeline_destroy> {
 public:
  explicit Pipeline(const Session& session, int depth = 0) : Handle(triga_pipeline_create, session.get(), depth) {}

  size_t depth() const { return triga_pipeline_depth(get()); }
  size_t pending() const { return triga_pipeline_pending(get()); }

  void Submit(const std::vector<Tensor>& inputs) { Check(triga_pipeline_submit(get(), inputs.data(), inputs.size())); }
  bool Wait(double seconds) {
    bool ended = false;
    Check(triga_pipeline_wait(get(), seconds, &ended));
    return ended;
  }
  Pipeline& Take() {
    Check(triga_pipeline_take(get()));
    return *this;
  }
  Tensor Output(size_t index) const {
    Tensor tensor;
    Check(triga_pipeline_output(get(), index, &tensor));
    return tensor;
  }
  void Cancel() const { triga_pipeline_cancel(get()); }
};

class MatMul : public detail::Handle<triga_matmul, triga_matmul_destroy> {
 public:
  struct Operands {
    Tensor a;
    Tensor c;
  };

  explicit MatMul(const Options& options = {}, triga_matmul_layout layout = TRIGA_MATMUL_ROWS)
      : Handle(triga_matmul_create, options.get(), layout) {}

  MatMul& SetB(const Tensor& b) {
    Check(triga_matmul_set_b(get(), &b));
    return *this;
  }
  MatMul& SetBInt4(const Tensor& b, const Tensor& scales, int64_t block) {
    Check(triga_matmul_set_b_int4(get(), &b, &scales, block));
    return *this;
  }
  Operands Describe(int64_t rows) const {
    Operands operands;
    Check(triga_matmul_describe(get(), rows, &operands.a, &operands.c));
    return operands;
  }

  Buffer Allocate(size_t size) { return Buffer(triga_matmul_allocate, get(), size); }
  void AddBuffer(const Buffer& buffer) { Check(triga_matmul_add_buffer(get(), buffer.get())); }

  void Run(const Tensor& a, const Tensor& c) { Check(triga_matmul_run(get(), &a, &c)); }
  std::string DeviceName() {
    const char* name = nullptr;
    Check(triga_matmul_device(get(), &name));
    return name;
  }
};

}  // namespace v1
}  // namespace triga

#endif
