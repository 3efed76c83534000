// NNAPI's functions for executions, events and bursts.
#include <algorithm>
#include <future>

#include "bridges/nnapi/handles.h"

namespace triga::bridge {

/// Its end waits for the run.
using Event = std::shared_future<Result>;
/// A compilation keeps its working memory between runs anyway, so a burst only remembers which it is for.
using Burst = Handle<Compilation>;

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_create(Handle<Compilation>* compilation,
                                                           Handle<Execution>** execution) {
  return Create(__func__, execution, [&] { return std::make_shared<Execution>(Given(compilation)); });
}

TRIGA_BRIDGE_EXPORT void ANeuralNetworksExecution_free(Handle<Execution>* execution) { delete execution; }

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_setInput(Handle<Execution>* execution, int32_t index,
                                                             const nnapi::OperandType* type, const void* data,
                                                             size_t size) {
  return ResultOf(__func__, [&] { ObjectOf(execution).SetInput(index, type, {GivenBytes(data, size)}); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_setOutput(Handle<Execution>* execution, int32_t index,
                                                              const nnapi::OperandType* type, void* data, size_t size) {
  return ResultOf(__func__, [&] { ObjectOf(execution).SetOutput(index, type, {GivenBytes(data, size)}); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_setInputFromMemory(Handle<Execution>* execution, int32_t index,
                                                                       const nnapi::OperandType* type,
                                                                       const Handle<Memory>* memory, size_t offset,
                                                                       size_t size) {
  return ResultOf(
      __func__, [&] { ObjectOf(execution).SetInput(index, type, {ObjectOf(memory).Readable(offset, size), *memory}); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_setOutputFromMemory(Handle<Execution>* execution, int32_t index,
                                                                        const nnapi::OperandType* type,
                                                                        const Handle<Memory>* memory, size_t offset,
                                                                        size_t size) {
  return ResultOf(__func__, [&] {
    ObjectOf(execution).SetOutput(index, type, {ObjectOf(memory).Writable(offset, size), *memory});
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_setMeasureTiming(Handle<Execution>* execution, bool measure) {
  return ResultOf(__func__, [&] { ObjectOf(execution).MeasureTiming(measure); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_compute(Handle<Execution>* execution) {
  return ResultOf(__func__, [&] {
    ObjectOf(execution).Start();
    ObjectOf(execution).Compute();
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_startCompute(Handle<Execution>* execution, Event** event) {
  return Create(__func__, event, [&, function = __func__] {
    ObjectOf(execution).Start();
    return std::async(std::launch::async,
                      [function, kept = *execution] { return ResultOf(function, [&] { kept->Compute(); }); });
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksEvent_wait(const Event* event) {
  // Threads may wait for one event together, each on a copy.
  return event ? Event(*event).get() : ResultOf(__func__, [&] { Given(event); });
}

TRIGA_BRIDGE_EXPORT void ANeuralNetworksEvent_free(Event* event) { delete event; }

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksBurst_create(Handle<Compilation>* compilation, Burst** burst) {
  return Create(__func__, burst, [&] { return ObjectOf(compilation).part(), *compilation; });
}

TRIGA_BRIDGE_EXPORT void ANeuralNetworksBurst_free(Burst* burst) { delete burst; }

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_burstCompute(Handle<Execution>* execution, Burst* burst) {
  const Result fit = ResultOf(__func__, [&] {
    RequireData(&ObjectOf(execution).compilation() == &ObjectOf(burst), "the burst is for another compilation");
  });
  return fit == Result::kNoError ? ANeuralNetworksExecution_compute(execution) : fit;
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_getOutputOperandRank(Handle<Execution>* execution, int32_t index,
                                                                         uint32_t* rank) {
  return ResultOf(__func__, [&] {
    Given(rank) = static_cast<uint32_t>(ObjectOf(execution).OutputShape(index).size());
    ObjectOf(execution).RequireOutputFitted(index);
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_getOutputOperandDimensions(Handle<Execution>* execution,
                                                                               int32_t index, uint32_t* lengths) {
  return ResultOf(__func__, [&] {
    const Lengths& shape = ObjectOf(execution).OutputShape(index);
    std::copy(shape.begin(), shape.end(), &Given(lengths));
    ObjectOf(execution).RequireOutputFitted(index);
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksExecution_getDuration(const Handle<Execution>* execution,
                                                                nnapi::Duration kind, uint64_t* nanoseconds) {
  return ResultOf(__func__, [&] { Given(nanoseconds) = ObjectOf(execution).Nanoseconds(kind); });
}

}  // namespace triga::bridge
