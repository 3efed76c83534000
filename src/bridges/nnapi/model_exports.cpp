// NNAPI's functions for devices, memory, models and compilations.
#include <algorithm>

#include "bridges/nnapi/devices.h"
#include "bridges/nnapi/handles.h"
#include "bridges/nnapi/translation.h"

namespace triga::bridge {

// Devices

TRIGA_BRIDGE_EXPORT Result ANeuralNetworks_getDeviceCount(uint32_t* count) {
  return ResultOf(__func__, [&] { Given(count) = static_cast<uint32_t>(AvailableDevices().size()); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworks_getDevice(uint32_t index, const NnapiDevice** device) {
  return ResultOf(__func__, [&] {
    RequireData(index < AvailableDevices().size(), "there is no device of that index");
    Given(device) = &AvailableDevices()[index];
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksDevice_getName(const NnapiDevice* device, const char** name) {
  return ResultOf(__func__, [&] { Given(name) = Given(device).shown_name.c_str(); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksDevice_getType(const NnapiDevice* device, nnapi::DeviceKind* kind) {
  return ResultOf(__func__, [&] { Given(kind) = Given(device).kind; });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksDevice_getVersion(const NnapiDevice* device, const char** version) {
  return ResultOf(__func__, [&] { Given(device), Given(version) = triga_version(); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksDevice_getFeatureLevel(const NnapiDevice* device, int64_t* level) {
  return ResultOf(__func__, [&] { Given(device), Given(level) = nnapi::kFeatureLevel3; });
}

// Memory

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksMemory_createFromFd(size_t size, int protection, int descriptor,
                                                              size_t offset, Handle<Memory>** memory) {
  return Create(__func__, memory, [&] { return std::make_shared<Memory>(size, protection, descriptor, offset); });
}

/// Clients expect every function of a feature level to be there.
TRIGA_BRIDGE_EXPORT Result ANeuralNetworksMemory_createFromAHardwareBuffer(const void*, Handle<Memory>** memory) {
  return Create(__func__, memory, []() -> Handle<Memory> {
    throw Misuse(Result::kUnmappable, "only Android has hardware buffers; pass a dma-buf's descriptor instead");
  });
}

TRIGA_BRIDGE_EXPORT void ANeuralNetworksMemory_free(Handle<Memory>* memory) { delete memory; }

// Models

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_create(Handle<Model>** model) {
  return Create(__func__, model, [] { return std::make_shared<Model>(); });
}

TRIGA_BRIDGE_EXPORT void ANeuralNetworksModel_free(Handle<Model>* model) { delete model; }

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_addOperand(Handle<Model>* model, const nnapi::OperandType* type) {
  return ResultOf(__func__, [&] { ObjectOf(model).AddOperand(Given(type)); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_setOperandValue(Handle<Model>* model, int32_t index, const void* data,
                                                                size_t size) {
  return ResultOf(__func__, [&] { ObjectOf(model).SetValue(index, GivenBytes(data, size), nullptr); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_setOperandValueFromMemory(Handle<Model>* model, int32_t index,
                                                                          const Handle<Memory>* memory, size_t offset,
                                                                          size_t size) {
  return ResultOf(__func__,
                  [&] { ObjectOf(model).SetValue(index, ObjectOf(memory).Readable(offset, size), Given(memory)); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    Handle<Model>* model, int32_t index, const nnapi::ChannelQuantization* quantization) {
  return ResultOf(__func__, [&] { ObjectOf(model).SetChannelQuantization(index, Given(quantization)); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_addOperation(Handle<Model>* model, int32_t code, uint32_t input_count,
                                                             const uint32_t* inputs, uint32_t output_count,
                                                             const uint32_t* outputs) {
  return ResultOf(__func__, [&] {
    ObjectOf(model).AddOperation({code, GivenList(inputs, input_count), GivenList(outputs, output_count)});
  });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_identifyInputsAndOutputs(Handle<Model>* model, uint32_t input_count,
                                                                         const uint32_t* inputs, uint32_t output_count,
                                                                         const uint32_t* outputs) {
  return ResultOf(__func__,
                  [&] { ObjectOf(model).SetPorts(GivenList(inputs, input_count), GivenList(outputs, output_count)); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_relaxComputationFloat32toFloat16(Handle<Model>* model, bool allow) {
  return ResultOf(__func__, [&] { ObjectOf(model).AllowFp16(allow); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_finish(Handle<Model>* model) {
  return ResultOf(__func__, [&] { ObjectOf(model).Finish(); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksModel_getSupportedOperationsForDevices(const Handle<Model>* model,
                                                                                 const NnapiDevice* const* devices,
                                                                                 uint32_t count, bool* supported) {
  return ResultOf(__func__, [&] {
    ObjectOf(model).RequireFinished();
    const std::vector<bool> answers =
        SupportedOperations(ObjectOf(model), SettingsForDevices(GivenList(devices, count)));
    std::copy(answers.begin(), answers.end(), &Given(supported));
  });
}

// Compilations

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksCompilation_create(Handle<Model>* model, Handle<Compilation>** compilation) {
  return Create(__func__, compilation,
                [&] { return std::make_shared<Compilation>(Given(model), SettingsFromEnvironment(), false); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksCompilation_createForDevices(Handle<Model>* model,
                                                                       const NnapiDevice* const* devices,
                                                                       uint32_t count,
                                                                       Handle<Compilation>** compilation) {
  return Create(__func__, compilation, [&] {
    return std::make_shared<Compilation>(Given(model), SettingsForDevices(GivenList(devices, count)), true);
  });
}

TRIGA_BRIDGE_EXPORT void ANeuralNetworksCompilation_free(Handle<Compilation>* compilation) { delete compilation; }

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksCompilation_setPreference(Handle<Compilation>* compilation,
                                                                    nnapi::Preference preference) {
  return ResultOf(__func__, [&] { ObjectOf(compilation).SetPreference(preference); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksCompilation_setCaching(Handle<Compilation>* compilation, const char* folder,
                                                                 const uint8_t* token) {
  return ResultOf(__func__, [&] { ObjectOf(compilation).SetCaching(&Given(folder), &Given(token)); });
}

TRIGA_BRIDGE_EXPORT Result ANeuralNetworksCompilation_finish(Handle<Compilation>* compilation) {
  return ResultOf(__func__, [&] { ObjectOf(compilation).Finish(); });
}

}  // namespace triga::bridge
