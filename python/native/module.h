#pragma once

#include <nanobind/nanobind.h>

#include <string_view>
#include <vector>

#include "triga/triga.hpp"

// triga._native: the calls that the Python package is built on. _native.pyi lists them.
namespace triga::python {

namespace nb = nanobind;

/// A name, whatever bytes a model put in it.
nb::str Text(std::string_view text);
/// The reverse of Text. Also takes bytes.
std::string Bytes(nb::handle text);

template <class Strings>
nb::list Texts(const Strings& strings) {
  nb::list texts;
  for (const auto& text : strings) texts.append(Text(text));
  return texts;
}

/// A poll callback. Runs Python's signal handlers, which leave their exception set if they raise one, as Ctrl-C's does.
bool HandleSignals(void* user_data);

/// Adds an operator that Python computes: an instance of _custom_op.Adapter, which must outlive its sessions.
void AddCustomOp(Options& options, nb::handle adapter);

void BindCompile(nb::module_& module);
void BindQuantization(nb::class_<CompileOptions>& options);
void BindTune(nb::module_& module);
void BindSession(nb::module_& module);
void BindRequest(nb::module_& module);
void BindPipeline(nb::module_& module);
void BindMatMul(nb::module_& module);

}  // namespace triga::python
