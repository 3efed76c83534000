#pragma once

#include <string>

#include "module.h"

// How the C API's callbacks reach Python.
namespace triga::python {

/// Runs `body` with the GIL, and gives its failure as a message. A Python exception also stays set, to be the cause.
template <class Body>
const char* CallPython(const Body& body) {
  thread_local std::string message;
  const nb::gil_scoped_acquire gil;
  try {
    body();
    return nullptr;
  } catch (nb::python_error& error) {
    message = Bytes(nb::repr(error.value()));
    error.restore();
  } catch (const std::exception& error) {
    message = error.what();
  }
  return message.c_str();
}

inline nb::handle Object(void* pointer) { return static_cast<PyObject*>(pointer); }

}  // namespace triga::python
