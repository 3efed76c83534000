#include "api/tune.h"

#include <algorithm>

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "api/c_tensor.h"

using triga::Given;

struct triga_tuning {
  explicit triga_tuning(triga::Tuning found) : storage(std::move(found)) {
    for (const auto& [name, seconds] : storage.candidates) candidates.push_back({name.c_str(), seconds});
    for (const auto& [device, nodes, reason] : storage.findings) {
      findings.push_back({device.c_str(), nodes.empty() ? "" : nodes.front().name.c_str(), reason.c_str()});
    }
  }

  triga::Tuning storage;
  std::vector<triga_candidate> candidates;
  std::vector<triga_finding> findings;
};

namespace {

std::vector<triga::TensorView> InModelOrder(const triga::Model& model, std::span<const char* const> names,
                                            const triga_tensor* tensors) {
  std::vector<triga::TensorView> views(model.inputs.size());
  for (size_t index = 0; index < names.size(); ++index) {
    const auto port = std::ranges::find(model.inputs, Given(names[index], "an input's name"), &triga::Port::name);
    if (port == model.inputs.end()) triga::InvalidArgument("the model has no input \"{}\"", names[index]);
    views[port - model.inputs.begin()] = triga::FromC(Given(tensors, "inputs")[index]);
  }
  for (size_t index = 0; index < views.size(); ++index) {
    if (!views[index]) triga::InvalidArgument("input \"{}\" is missing", model.inputs[index].name);
  }
  return views;
}

}  // namespace

triga_status triga_tune(const char* source, const char* destination, const triga_options* options,
                        const char* const* input_names, const triga_tensor* inputs, size_t input_count, double seconds,
                        triga_tuning** tuning) {
  return triga::Create(tuning, "tuning", [&] {
    const triga::OpenOptions open = triga::OptionsOrDefaults(options);
    triga::LoadedModel loaded = triga::LoadModel(Given(source, "source"), LoadOptionsOf(open));
    const auto views = InModelOrder(
        loaded.model, {input_count > 0 ? Given(input_names, "input_names") : nullptr, input_count}, inputs);
    triga::Tuning found;
    RunInterruptibly(triga::PollOf(options), [&] {
      found = TuneModel(source, std::move(loaded), open, views, {seconds, destination ? destination : ""});
    });
    return new triga_tuning(std::move(found));
  });
}

void triga_tuning_destroy(triga_tuning* tuning) { delete tuning; }

const triga_candidate* triga_tuning_candidate(const triga_tuning* tuning, size_t index) {
  return tuning ? triga::ElementOrNull(tuning->candidates, index) : nullptr;
}

const triga_finding* triga_tuning_finding(const triga_tuning* tuning, size_t index) {
  return tuning ? triga::ElementOrNull(tuning->findings, index) : nullptr;
}
