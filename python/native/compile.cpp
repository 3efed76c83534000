#include "module.h"

namespace triga::python {
namespace {

void AddShape(CompileOptions& options, nb::handle input, const nb::list& shape) {
  std::vector<int64_t> lengths;
  for (const nb::handle length : shape) lengths.push_back(nb::cast<int64_t>(length));
  options.AddShape(Bytes(input), lengths);
}

void CompilePaths(const CompileOptions& options, const Options& reading, nb::handle source, nb::handle destination) {
  const std::string from = Bytes(source);
  const std::string to = Bytes(destination);
  const nb::gil_scoped_release released;
  Compile(from, to, options, reading);
}

}  // namespace

void BindCompile(nb::module_& module) {
  nb::class_<CompileOptions> options(module, "CompileOptions");
  options.def(nb::init<>())
      .def("add_shape", AddShape)
      .def("set_padding", [](CompileOptions& self, nb::handle input, size_t axis,
                             double value) { self.SetPadding(Bytes(input), axis, value); })
      .def("add_target", [](CompileOptions& self, nb::handle chip) { self.AddTarget(Bytes(chip)); })
      .def("set_taps", [](CompileOptions& self, bool taps) { self.SetTaps(taps); })
      .def("set_plan", [](CompileOptions& self, nb::handle path) { self.SetPlan(Bytes(path)); })
      .def("add_label", [](CompileOptions& self, nb::handle label) { self.AddLabel(Bytes(label)); })
      .def("set_metadata",
           [](CompileOptions& self, nb::handle key, nb::handle value) { self.SetMetadata(Bytes(key), Bytes(value)); })
      .def("set_preprocessing", [](CompileOptions& self, nb::handle input, nb::handle key, nb::handle value) {
        self.SetPreprocessing(Bytes(input), Bytes(key), Bytes(value));
      });
  BindQuantization(options);
  module.def("compile", CompilePaths);
}

}  // namespace triga::python
