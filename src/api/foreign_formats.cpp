#include "api/foreign_formats.h"

#include <algorithm>

#include "base/as_text.h"
#include "base/error.h"
#include "base/letter_case.h"
#include "base/os/folder.h"
#include "base/text.h"

namespace triga {
namespace {

/// How far from a file's start its marks are looked for.
constexpr size_t kHeadBytes = 4096;

struct Framework {
  std::string_view what;
  std::string_view remedy;
  std::string_view endings;  ///< Of its files' names.
  std::string_view start;    ///< Its files' first bytes,
  std::string_view within;   ///< and something that follows soon.
};

constexpr std::string_view kFromPyTorch =
    "load it in PyTorch and export it to ONNX with torch.onnx.export(model, (example_input,), \"model.onnx\")";
constexpr std::string_view kFromKeras =
    "load it in Keras and export it with model.export(\"model.onnx\", format=\"onnx\"), or to TFLite with "
    "tf.lite.TFLiteConverter.from_keras_model(model).convert()";

constexpr Framework kFrameworks[] = {
    {"a PyTorch file", kFromPyTorch, ".pt .pth .pt2 .ptl .pte .ckpt .torchscript", "PK", "/data.pkl"},
    {"a PyTorch file", kFromPyTorch, ".safetensors pytorch_model.bin", "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"},
    {"a Keras file", kFromKeras, ".keras", "PK", "keras_version"},
    {"a Keras file", kFromKeras, ".h5 .hdf5", "\x89HDF"},
    {"a TensorFlow SavedModel",
     "export it to TFLite with tf.lite.TFLiteConverter.from_saved_model(folder).convert(), or to ONNX with "
     "`python -m tf2onnx.convert --saved-model FOLDER --output model.onnx`",
     "saved_model.pb saved_model.pbtxt"},
    {"a Paddle model",
     "export it to ONNX with `paddle2onnx --model_dir FOLDER --model_filename MODEL --params_filename PARAMETERS "
     "--save_file model.onnx`",
     ".pdmodel .pdiparams .pdparams __model__"},
};

bool IsNamedAs(const Framework& framework, const std::string& path) {
  const std::vector<std::string_view> endings = Split(framework.endings, ' ');
  const std::string name = LowerCase(path);
  return std::any_of(endings.begin(), endings.end(), [&](std::string_view ending) { return name.ends_with(ending); });
}

[[noreturn]] void Refuse(const Framework& framework) {
  Unsupported("this is {}, which Triga does not read; {}", framework.what, framework.remedy);
}

}  // namespace

void RefuseForeignFile(const std::string& path, Bytes contents) {
  const std::string_view head = AsText(contents).substr(0, kHeadBytes);
  for (const Framework& framework : kFrameworks) {
    const bool marked = !framework.start.empty() && head.starts_with(framework.start) &&
                        head.find(framework.within) != std::string_view::npos;
    if (marked || IsNamedAs(framework, path)) Refuse(framework);
  }
  if (head.starts_with("RKNN")) {
    Unsupported("this is a blob for a Rockchip NPU; wrap it first, with `triga compile model.rknn -o model.triga`");
  }
  if (head.starts_with("PK\x03\x04")) Unsupported("this is a zip archive; unpack it, and open the model in it");
}

void RefuseForeignFolder(const std::string& path) {
  std::vector<os::FolderEntry> files = os::ListFiles(path);
  std::sort(files.begin(), files.end(), [](auto& a, auto& b) { return a.path < b.path; });
  for (const os::FolderEntry& file : files) {
    for (const Framework& framework : kFrameworks) {
      if (IsNamedAs(framework, file.path)) Refuse(framework);
    }
  }
}

}  // namespace triga
