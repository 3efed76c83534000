#pragma once

#include "isolation/host_settings.h"
#include "isolation/wire/channel.h"

// Triga's values as parts of messages, and back. What is read has passed the verifier, and is otherwise untrusted.
namespace triga::isolation {

using Writer = flatbuffers::FlatBufferBuilder;
template <class T>
using Offset = flatbuffers::Offset<T>;
template <class T>
using List = flatbuffers::Vector<Offset<T>>;

std::vector<std::string> ReadStrings(const List<flatbuffers::String>& strings);

Offset<List<wire::Option>> WriteOptions(Writer& writer, const DriverOptions& options);
DriverOptions ReadOptions(const List<wire::Option>& options);

Offset<flatbuffers::Vector<int64_t>> WriteShape(Writer& writer, const Shape& shape);
Shape ReadShape(const flatbuffers::Vector<int64_t>& lengths);

Offset<wire::Configure> WriteSettings(Writer& writer, const HostSettings& settings);
HostSettings ReadSettings(const wire::Configure& message);

/// All but the name.
Offset<wire::Description> WriteDescription(Writer& writer, const DeviceInfo& info);
DeviceInfo ReadDescription(const wire::Description& message);

Offset<List<wire::Kernel>> WriteProfile(Writer& writer, const std::vector<KernelTime>& profile);
void ReadProfile(const List<wire::Kernel>& kernels, std::vector<KernelTime>& profile);

}  // namespace triga::isolation
