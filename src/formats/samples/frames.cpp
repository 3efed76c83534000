#include "formats/samples/frames.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ir/model_inputs.h"
#include "ir/ops/yuv.h"

namespace triga::samples {
namespace {

uint8_t StoredLevel(float level) { return static_cast<uint8_t>(std::clamp(std::round(level), 0.0f, 255.0f)); }

}  // namespace

Input DescribeInput(const std::string& name, const TensorView& type,
                    const std::map<std::string, std::string>& metadata) {
  const auto frames = metadata.find(fmt::format("{}{}", kFrameKey, name));
  return {name, type, frames == metadata.end() ? "" : frames->second};
}

std::vector<Input> DescribeInputs(const Model& model) {
  std::vector<Input> inputs;
  for (size_t index = 0; index < model.inputs.size(); ++index) {
    const TensorView type = model.graph[model.graph.inputs[index]].type();
    inputs.push_back(DescribeInput(model.inputs[index].name, type, model.metadata));
  }
  return inputs;
}

Array EncodeNv12(const TensorView& picture, YuvMatrix matrix) {
  const YuvStandard standard(matrix);
  const int64_t rows = picture.shape[0];
  const int64_t columns = picture.shape[1];
  const int64_t height = rows + rows % 2;
  const int64_t width = columns + columns % 2;
  Array frame(DType::kUint8, {height / 2 * 3, width});
  uint8_t* stored = frame.view().as<uint8_t>();
  for (int64_t top = 0; top < height; top += 2) {
    for (int64_t left = 0; left < width; left += 2) {
      float blueness = 0;
      float redness = 0;
      for (const int64_t y : {top, top + 1}) {
        for (const int64_t x : {left, left + 1}) {
          const auto* rgb =
              picture.as<const uint8_t>() + (std::min(y, rows - 1) * columns + std::min(x, columns - 1)) * 3;
          const float luma = standard.red * rgb[0] + standard.green * rgb[1] + standard.blue * rgb[2];
          stored[y * width + x] = StoredLevel(standard.black + luma / standard.luma_gain);
          blueness += (rgb[2] - luma) / 4;
          redness += (rgb[0] - luma) / 4;
        }
      }
      uint8_t* chroma = stored + (height + top / 2) * width + left;
      chroma[0] = StoredLevel(128 + blueness / standard.u_to_blue);
      chroma[1] = StoredLevel(128 + redness / standard.v_to_red);
    }
  }
  return frame;
}

}  // namespace triga::samples
