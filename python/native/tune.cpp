#include "arrays.h"

namespace triga::python {
namespace {

/// (candidates as (name, seconds), findings as (device, node, reason)). `model` is `source`, for its inputs' types.
nb::tuple TunePaths(const Options& options, nb::handle source, nb::handle destination, const Session& model,
                    const nb::dict& inputs, double seconds) {
  const std::vector<const triga_tensor_info*> declared = model.Inputs();
  std::vector<BorrowedTensor> borrowed;
  std::map<std::string, Tensor> tensors;
  for (const auto [key, value] : inputs) {
    const std::string name = Bytes(key);
    tensors[name] = borrowed.emplace_back(value, declared[model.FindInput(name)]->dtype, name.c_str()).tensor();
  }
  const std::string from = Bytes(source);
  const std::string to = Bytes(destination);
  const Tuning tuning = [&] {
    const nb::gil_scoped_release released;
    return Tuning(from, tensors, options, seconds, to);
  }();
  nb::list candidates;
  nb::list findings;
  for (const triga_candidate* each : tuning.Candidates())
    candidates.append(nb::make_tuple(Text(each->name), each->seconds));
  for (const triga_finding* each : tuning.Findings()) {
    findings.append(nb::make_tuple(Text(each->device), Text(each->node), Text(each->reason)));
  }
  return nb::make_tuple(candidates, findings);
}

}  // namespace

void BindTune(nb::module_& module) { module.def("tune", TunePaths); }

}  // namespace triga::python
