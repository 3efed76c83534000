#include <optional>
#include <span>

#include "arrays.h"

namespace triga::python {
namespace {

/// Below this, copying an output costs less than keeping its buffer.
constexpr size_t kLargestCopied = 64 << 10;

/// A request that speaks in dicts of arrays.
class ArrayRequest {
 public:
  explicit ArrayRequest(const Session& session) : session_(session), request_(session), inputs_(session.Inputs()) {
    for (size_t index = 0; index < inputs_.size(); ++index) input_indices_[Text(inputs_[index]->name)] = index;
    for (const triga_tensor_info* output : session.Outputs()) output_names_.push_back(Text(output->name));
    is_state_.resize(output_names_.size());
    request_.SetPollCallback(HandleSignals, nullptr);
  }

  nb::dict Run(const nb::dict& inputs, double timeout) {
    request_.ClearInputs().SetTimeout(timeout);
    std::vector<BorrowedTensor> borrowed;
    borrowed.reserve(inputs.size());
    for (const auto [name, value] : inputs) {
      const size_t index = FindInput(name);
      request_.SetInput(index, borrowed.emplace_back(value, inputs_[index]->dtype, inputs_[index]->name).tensor());
    }
    {
      const nb::gil_scoped_release released;
      request_.Run();
    }
    nb::dict results;
    for (size_t index = 0; index < output_names_.size(); ++index) {
      if (!is_state_[index]) results[output_names_[index]] = TakeOutput(index);
    }
    return results;
  }

  void BindState(nb::handle output_name, nb::handle input_name, nb::handle initial) {
    const size_t output = session_.FindOutput(Bytes(output_name));
    const size_t input = FindInput(input_name);
    std::optional<BorrowedTensor> first;
    if (!initial.is_none()) first.emplace(initial, inputs_[input]->dtype, inputs_[input]->name);
    request_.BindState(output, input, first ? &first->tensor() : nullptr);
    is_state_[output] = true;
  }

  nb::object State(nb::handle input_name) const { return CopyToArray(request_.State(FindInput(input_name))); }

  nb::list Profile() const {
    nb::list rows;
    for (const triga_profile_entry* entry : request_.Profile()) {
      rows.append(nb::make_tuple(Text(entry->device), Text(entry->kernel),
                                 Texts(std::span(entry->nodes, entry->node_count)), entry->seconds, entry->operations));
    }
    return rows;
  }

  Request& request() { return request_; }

 private:
  size_t FindInput(nb::handle name) const {
    PyObject* index = PyDict_GetItem(input_indices_.ptr(), name.ptr());
    return index != nullptr ? PyLong_AsSize_t(index) : session_.FindInput(Bytes(name));
  }

  nb::object TakeOutput(size_t index) const {
    const Tensor output = request_.Output(index);
    if (output.size > kLargestCopied) {
      // A caller may collect thousands of results, so none may hold a descriptor, or much more than it shows.
      Buffer buffer = request_.KeepOutput(index);
      if (buffer.descriptor() < 0 && buffer.size() / 2 < output.size) return WrapInArray(output, std::move(buffer));
    }
    return CopyToArray(output);
  }

  const Session& session_;
  Request request_;
  std::vector<const triga_tensor_info*> inputs_;
  nb::dict input_indices_;
  std::vector<nb::str> output_names_;
  std::vector<bool> is_state_;
};

}  // namespace

void BindRequest(nb::module_& module) {
  nb::class_<ArrayRequest>(module, "Request")
      .def(nb::init<const Session&>(), nb::keep_alive<1, 2>())
      .def("run", &ArrayRequest::Run)
      .def("cancel", [](ArrayRequest& self) { self.request().Cancel(); })
      .def("bind_state", &ArrayRequest::BindState, nb::arg("output"), nb::arg("input"), nb::arg("initial").none())
      .def("state", &ArrayRequest::State)
      .def("reset_state", [](ArrayRequest& self) { self.request().ResetState(); })
      .def("set_profiling", [](ArrayRequest& self, bool enabled) { self.request().SetProfiling(enabled); })
      .def("profile", &ArrayRequest::Profile);
}

}  // namespace triga::python
