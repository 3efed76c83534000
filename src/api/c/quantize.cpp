#include "api/c/boundary.h"
#include "api/c/compile_options.h"
#include "api/c_tensor.h"

using triga::Given;
using triga::TensorView;
using triga::quantize::Options;

namespace {

triga_status Change(triga_compile_options* options, triga::FunctionRef<void(Options&)> change) {
  return triga::Guard([&] { change(Given(options, "options")->compile.quantization); });
}

void Raise(const char* message) {
  if (message != nullptr) triga::InvalidArgument("{}", message);
}

triga::quantize::SampleSource SourceOf(size_t count, triga_sample_callback read, void* user_data) {
  Given(read, "read");
  return {.count = count, .read = [=](size_t index, const triga::samples::Input& input) {
            triga_tensor tensor{static_cast<triga_dtype>(input.type.dtype)};
            Raise(read(user_data, index, input.name.c_str(), &tensor));
            return triga::FromC(tensor);
          }};
}

std::vector<triga_tensor> AllToC(std::span<const TensorView> views) {
  std::vector<triga_tensor> tensors;
  for (const TensorView& view : views) tensors.push_back(triga::ToC(view));
  return tensors;
}

}  // namespace

triga_status triga_compile_options_set_quantization(triga_compile_options* options, [[maybe_unused]] const char* key,
                                                    [[maybe_unused]] const char* value) {
#if TRIGA_WITH_COMPILER
  return Change(options, [&](Options& settings) { settings.Set(Given(key, "key"), Given(value, "value")); });
#else
  return Change(options, [](Options&) {});  // It is triga_compile that says that there is no compiler.
#endif
}

triga_status triga_compile_options_set_calibration(triga_compile_options* options, size_t count,
                                                   triga_sample_callback read, void* user_data) {
  return Change(options, [&](Options& settings) { settings.calibration = SourceOf(count, read, user_data); });
}

triga_status triga_compile_options_set_validation(triga_compile_options* options, size_t count,
                                                  triga_sample_callback read, void* user_data) {
  return Change(options, [&](Options& settings) { settings.validation = SourceOf(count, read, user_data); });
}

triga_status triga_compile_options_set_measure(triga_compile_options* options, triga_measure_callback measure,
                                               void* user_data) {
  return Change(options, [&](Options& settings) {
    Given(measure, "measure");
    settings.measure = [=](std::span<const TensorView> expected, std::span<const TensorView> actual,
                           std::span<const std::string> names) {
      std::vector<const char*> texts;
      for (const std::string& name : names) texts.push_back(name.c_str());
      double error = 0;
      Raise(measure(user_data, texts.size(), texts.data(), AllToC(expected).data(), AllToC(actual).data(), &error));
      return error;
    };
  });
}

triga_status triga_compile_options_set_progress(triga_compile_options* options, triga_progress_callback progress,
                                                void* user_data) {
  return Change(options, [&](Options& settings) {
    Given(progress, "progress");
    settings.progress = [=](std::string_view activity, size_t done, size_t total) {
      Raise(progress(user_data, std::string(activity).c_str(), done, total));
    };
  });
}

triga_status triga_compile_options_set_report(triga_compile_options* options, triga_report_callback report,
                                              void* user_data) {
  return triga::Guard([&] {
    Given(report, "report");
    Given(options, "options")->take_report = [=](const std::string& json) { Raise(report(user_data, json.c_str())); };
  });
}
