#include "arrays.h"
#include "callbacks.h"

namespace triga::python {
namespace {

const char* ReadSample(void* reader, size_t sample, const char* input, Tensor* tensor) {
  return CallPython([&] {
    // The function keeps the dense array that it returns until its next call.
    *tensor = BorrowedTensor(Object(reader)(sample, Text(input), triga_dtype_name(tensor->dtype)), tensor->dtype, input)
                  .tensor();
  });
}

nb::dict ByName(size_t count, const char* const* names, const Tensor* tensors) {
  nb::dict arrays;
  for (size_t index = 0; index < count; ++index) arrays[Text(names[index])] = CopyToArray(tensors[index]);
  return arrays;
}

const char* Measure(void* measure, size_t count, const char* const* names, const Tensor* expected, const Tensor* actual,
                    double* error) {
  return CallPython([&] {
    *error =
        static_cast<double>(nb::float_(Object(measure)(ByName(count, names, expected), ByName(count, names, actual))));
  });
}

const char* ShowProgress(void* progress, const char* activity, size_t done, size_t total) {
  return CallPython([&] { Object(progress)(activity, done, total); });
}

const char* TakeReport(void* take, const char* json) {
  return CallPython([&] { Object(take)(Text(json)); });
}

}  // namespace

void BindQuantization(nb::class_<CompileOptions>& options) {
  using Self = CompileOptions;
  const nb::keep_alive<1, 2> keep_function;
  options
      .def("set_quantization",
           [](Self& self, nb::handle key, nb::handle value) { self.SetQuantization(Bytes(key), Bytes(value)); })
      .def(
          "set_calibration",
          [](Self& self, nb::handle read, size_t count) { self.SetCalibration(count, ReadSample, read.ptr()); },
          keep_function)
      .def(
          "set_validation",
          [](Self& self, nb::handle read, size_t count) { self.SetValidation(count, ReadSample, read.ptr()); },
          keep_function)
      .def(
          "set_measure", [](Self& self, nb::handle measure) { self.SetMeasure(Measure, measure.ptr()); }, keep_function)
      .def(
          "set_progress", [](Self& self, nb::handle progress) { self.SetProgress(ShowProgress, progress.ptr()); },
          keep_function)
      .def("set_report", [](Self& self, nb::handle take) { self.SetReport(TakeReport, take.ptr()); }, keep_function);
}

}  // namespace triga::python
