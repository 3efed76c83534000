#include "api/compile.h"

#include "api/c/boundary.h"
#include "api/c/compile_options.h"
#include "api/c/handles.h"

using triga::CompileOptions;
using triga::Given;

namespace {

triga_status Change(triga_compile_options* options, triga::FunctionRef<void(CompileOptions&)> change) {
  return triga::Guard([&] { change(Given(options, "options")->compile); });
}

}  // namespace

triga_status triga_compile_options_create(triga_compile_options** options) {
  return triga::Create(options, "options", [] { return new triga_compile_options; });
}

void triga_compile_options_destroy(triga_compile_options* options) { delete options; }

triga_status triga_compile_options_add_shape(triga_compile_options* options, const char* input, const int64_t* lengths,
                                             size_t rank) {
  return Change(options, [&](CompileOptions& compile) {
    const triga::Shape shape(std::span(rank > 0 ? Given(lengths, "lengths") : lengths, rank));
    compile.shapes.inputs[Given(input, "input")].shapes.push_back(shape);
  });
}

triga_status triga_compile_options_set_padding(triga_compile_options* options, const char* input, size_t axis,
                                               double value) {
  return Change(options, [&](CompileOptions& compile) {
    compile.shapes.inputs[Given(input, "input")].padding[static_cast<int64_t>(axis)] = value;
  });
}

triga_status triga_compile_options_add_label(triga_compile_options* options, const char* label) {
  return Change(options, [&](CompileOptions& compile) { compile.labels.emplace_back(Given(label, "label")); });
}

triga_status triga_compile_options_set_metadata(triga_compile_options* options, const char* key, const char* value) {
  return Change(options, [&](CompileOptions& compile) { compile.metadata[Given(key, "key")] = Given(value, "value"); });
}

triga_status triga_compile_options_set_preprocessing(triga_compile_options* options, const char* input, const char* key,
                                                     const char* value) {
  return Change(options, [&](CompileOptions& compile) {
    const std::string name = Given(key, "key");
    compile.preprocessing[Given(input, "input")][name] = Given(value, "value");
  });
}

triga_status triga_compile_options_add_target(triga_compile_options* options, const char* chip) {
  return Change(options, [&](CompileOptions& compile) { compile.targets.chips.insert(Given(chip, "chip")); });
}

triga_status triga_compile_options_set_taps(triga_compile_options* options, bool taps) {
  return Change(options, [&](CompileOptions& compile) { compile.targets.taps = taps; });
}

triga_status triga_compile_options_set_plan(triga_compile_options* options, const char* path) {
  return Change(options, [&](CompileOptions& compile) { compile.targets.plan = Given(path, "path"); });
}

triga_status triga_compile(const char* source, const char* destination, const triga_options* reading,
                           const triga_compile_options* options) {
  return triga::Guard([&] {
    const triga_compile_options given = options ? *options : triga_compile_options{};
    triga::CompileResult result;
    RunInterruptibly(triga::PollOf(reading), [&] {
      result = CompileFile(Given(source, "source"), triga::OptionsOrDefaults(reading), given.compile,
                           Given(destination, "destination"));
    });
    if (result.quantization && given.take_report) given.take_report(result.quantization_json);
  });
}
