#include "runtime/pipeline.h"

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "api/c_tensor.h"

using triga::Given;
using triga::Guard;

struct triga_pipeline {
  triga_pipeline(std::shared_ptr<const triga::Session> opened, int depth)
      : session(std::move(opened)), pipeline(*session, depth) {}

  std::shared_ptr<const triga::Session> session;
  triga::Pipeline pipeline;
  std::vector<triga::TensorView> inputs;
  std::span<const triga::TensorView> outputs;  ///< Of the run that was last taken, while they are valid.
};

triga_status triga_pipeline_create(const triga_session* session, int depth, triga_pipeline** pipeline) {
  return triga::Create(pipeline, "pipeline",
                       [&] { return new triga_pipeline(Given(session, "session")->session, depth); });
}

void triga_pipeline_destroy(triga_pipeline* pipeline) { delete pipeline; }

size_t triga_pipeline_depth(const triga_pipeline* pipeline) { return pipeline ? pipeline->pipeline.depth() : 0; }
size_t triga_pipeline_pending(const triga_pipeline* pipeline) { return pipeline ? pipeline->pipeline.pending() : 0; }

triga_status triga_pipeline_submit(triga_pipeline* pipeline, const triga_tensor* inputs, size_t count) {
  return Guard([&] {
    Given(pipeline, "pipeline")->inputs.clear();
    for (size_t index = 0; index < count; ++index) {
      pipeline->inputs.push_back(triga::InputFromC(*pipeline->session, index, Given(inputs, "inputs")[index]));
    }
    pipeline->pipeline.Submit(pipeline->inputs);
    pipeline->outputs = {};
  });
}

triga_status triga_pipeline_wait(triga_pipeline* pipeline, double seconds, bool* ended) {
  return Guard([&] { *Given(ended, "ended") = Given(pipeline, "pipeline")->pipeline.Wait(seconds); });
}

triga_status triga_pipeline_take(triga_pipeline* pipeline) {
  return Guard([&] {
    Given(pipeline, "pipeline")->outputs = {};
    pipeline->outputs = pipeline->pipeline.Take();
  });
}

triga_status triga_pipeline_output(const triga_pipeline* pipeline, size_t index, triga_tensor* tensor) {
  return Guard([&] {
    const size_t count = Given(pipeline, "pipeline")->session->outputs().size();
    if (index >= count) triga::InvalidArgument("there is no output {}; the model has {}", index, count);
    if (pipeline->outputs.empty()) {
      triga::InvalidArgument("there are outputs only after taking a run that succeeded, and until the next call");
    }
    *Given(tensor, "tensor") = triga::ToC(pipeline->outputs[index]);
  });
}

void triga_pipeline_cancel(triga_pipeline* pipeline) {
  if (pipeline != nullptr) pipeline->pipeline.Cancel();
}
