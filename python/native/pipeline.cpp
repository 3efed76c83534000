#include <optional>

#include "arrays.h"

namespace triga::python {
namespace {

constexpr double kSecondsBetweenSignalChecks = 0.1;

/// A pipeline that speaks in dicts of arrays.
class ArrayPipeline {
 public:
  ArrayPipeline(const Session& session, int depth)
      : session_(session), inputs_(session.Inputs()), outputs_(session.Outputs()) {
    pipeline_.emplace(session, depth);
  }

  /// A run that is under way may log, which needs the GIL.
  ~ArrayPipeline() {
    const nb::gil_scoped_release released;
    pipeline_.reset();
  }

  void Submit(const nb::dict& inputs) {
    std::vector<BorrowedTensor> borrowed;
    borrowed.reserve(inputs.size());
    std::vector<Tensor> tensors(inputs_.size());
    for (const auto [name, value] : inputs) {
      const size_t index = session_.FindInput(Bytes(name));
      tensors[index] = borrowed.emplace_back(value, inputs_[index]->dtype, inputs_[index]->name).tensor();
    }
    for (size_t index = 0; index < tensors.size(); ++index) {
      if (tensors[index].dtype != TRIGA_NO_DTYPE) continue;
      throw Error(TRIGA_INVALID_ARGUMENT, std::string("input \"") + inputs_[index]->name + "\" is missing");
    }
    pipeline_->Submit(tensors);
  }

  nb::dict Take() {
    while (!WaitBriefly()) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    pipeline_->Take();
    nb::dict results;
    for (size_t index = 0; index < outputs_.size(); ++index) {
      results[Text(outputs_[index]->name)] = CopyToArray(pipeline_->Output(index));
    }
    return results;
  }

  Pipeline& pipeline() { return *pipeline_; }

 private:
  bool WaitBriefly() {
    const nb::gil_scoped_release released;
    return pipeline_->Wait(kSecondsBetweenSignalChecks);
  }

  const Session& session_;
  std::vector<const triga_tensor_info*> inputs_;
  std::vector<const triga_tensor_info*> outputs_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace

void BindPipeline(nb::module_& module) {
  nb::class_<ArrayPipeline>(module, "Pipeline")
      .def(nb::init<const Session&, int>(), nb::keep_alive<1, 2>())
      .def("depth", [](ArrayPipeline& self) { return self.pipeline().depth(); })
      .def("pending", [](ArrayPipeline& self) { return self.pipeline().pending(); })
      .def("submit", &ArrayPipeline::Submit)
      .def("take", &ArrayPipeline::Take)
      .def("cancel", [](ArrayPipeline& self) { self.pipeline().Cancel(); });
}

}  // namespace triga::python
