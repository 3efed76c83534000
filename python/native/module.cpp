#include "module.h"

namespace triga::python {
namespace {

unsigned long main_thread = 0;

nb::str Decode(std::string_view text, const char* on_error) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), on_error);
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

/// Unlike a name, a message never goes back to the library, and it must print whatever bytes a driver put in it.
nb::str Message(std::string_view text) { return Decode(text, "backslashreplace"); }

/// A Python exception may already be set: from a signal's handler, or from a custom operator, whose failure it is.
void RaiseError(const Error& error) {
  const bool pending = PyErr_Occurred() != nullptr;
  if (pending && (error.status() == TRIGA_CANCELLED || !PyErr_ExceptionMatches(PyExc_Exception))) return;
  const nb::object cause = pending ? nb::borrow(nb::python_error().value()) : nb::none();
  const nb::object raised = nb::module_::import_("triga._errors")
                                .attr("from_status")(static_cast<int>(error.status()), Message(error.what()), cause);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void TranslateError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    RaiseError(error);
  }
}

void ForwardToLogging(void* /*user_data*/, triga_log_level level, const char* message) {
  const nb::gil_scoped_acquire gil;
  const nb::error_scope keep_pending_exception;
  try {
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("triga");
    logger.attr(level == TRIGA_LOG_INFO ? "info" : "warning")("%s", Message(message));
  } catch (nb::python_error& error) {
    // Ctrl-C is handled in whatever Python code runs next. The log cannot fail, so it is left for the next check.
    if (error.matches(PyExc_KeyboardInterrupt)) return PyErr_SetInterrupt();
    error.discard_as_unraisable("Triga's log");
  }
}

void BindOptions(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def("__init__", [](Options* self) { (new (self) Options())->SetPollCallback(HandleSignals, nullptr); })
      .def("add_device", [](Options& self, nb::handle name) { self.AddDevice(Bytes(name)); })
      .def("set", [](Options& self, nb::handle key, nb::handle value) { self.Set(Bytes(key), Bytes(value)); })
      .def("pin", [](Options& self, nb::handle node, nb::handle device) { self.Pin(Bytes(node), Bytes(device)); })
      .def("set_threads", [](Options& self, int threads) { self.SetThreads(threads); })
      .def("allow_fp16", [](Options& self, bool allow) { self.AllowFp16(allow); })
      .def("set_priority", [](Options& self, int priority) { self.SetPriority(priority); })
      .def("set_performance_mode", [](Options& self, int mode) { self.SetPerformanceMode(mode); })
      .def("set_signature", [](Options& self, nb::handle name) { self.SetSignature(Bytes(name)); })
      .def("add_custom_op", AddCustomOp, nb::keep_alive<1, 2>())
      .def("load_custom_ops", [](Options& self, nb::handle path) { self.LoadCustomOps(Bytes(path)); });
}

nb::list ListDevices(const Options& options) {
  const std::vector<Device> devices = [&] {
    const nb::gil_scoped_release released;
    return Devices(options);
  }();
  nb::list rows;
  for (const Device& device : devices) {
    rows.append(nb::make_tuple(Text(device.name), Text(device.kind), device.available, Text(device.reason)));
  }
  return rows;
}

}  // namespace

nb::str Text(std::string_view text) { return Decode(text, "surrogateescape"); }

std::string Bytes(nb::handle text) {
  const auto bytes = nb::isinstance<nb::bytes>(text)
                         ? nb::borrow<nb::bytes>(text)
                         : nb::cast<nb::bytes>(nb::str(text).attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

bool HandleSignals(void* /*user_data*/) {
  if (PyThread_get_thread_ident() != main_thread) return false;
  const nb::gil_scoped_acquire gil;
  return PyErr_CheckSignals() != 0;
}

NB_MODULE(_native, module) {
  main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  // Objects that a daemon thread or a traceback holds at exit are no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(TranslateError);
  module.def("version", [] { return triga_version(); });
  module.def("forward_log",
             [](bool enabled) { triga_set_log_callback(enabled ? ForwardToLogging : nullptr, nullptr); });
  BindOptions(module);
  module.def("devices", ListDevices);
  BindCompile(module);
  BindTune(module);
  BindSession(module);
  BindRequest(module);
  BindPipeline(module);
  BindMatMul(module);
}

}  // namespace triga::python
