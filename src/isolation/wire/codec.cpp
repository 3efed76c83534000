#include "isolation/wire/codec.h"

#include "formats/package/flat.h"

namespace triga::isolation {
namespace {

/// Entries of a list may all point to one long text, so a short message could otherwise fill memory.
constexpr size_t kMostOptions = 64;
constexpr size_t kMostOptionBytes = 64 << 10;
/// A message is so short that it needs only what any file is allowed.
constexpr size_t kNoFileBytes = 0;

}  // namespace

std::vector<std::string> ReadStrings(const List<flatbuffers::String>& strings) {
  return package::Copier(kNoFileBytes)(&strings);
}

Offset<List<wire::Option>> WriteOptions(Writer& writer, const DriverOptions& options) {
  std::vector<Offset<wire::Option>> list;
  for (const auto& [key, value] : options) list.push_back(wire::CreateOptionDirect(writer, key.c_str(), value.c_str()));
  return writer.CreateVector(list);
}

DriverOptions ReadOptions(const List<wire::Option>& options) {
  if (options.size() > kMostOptions) InvalidArgument("a driver takes at most {} options", kMostOptions);
  DriverOptions result;
  for (const wire::Option* option : options) {
    if (option->key()->size() + option->value()->size() > kMostOptionBytes) {
      InvalidArgument("a driver's option has at most {} bytes", kMostOptionBytes);
    }
    result[option->key()->str()] = option->value()->str();
  }
  return result;
}

Offset<flatbuffers::Vector<int64_t>> WriteShape(Writer& writer, const Shape& shape) {
  return writer.CreateVector(shape.begin(), shape.rank());
}

Shape ReadShape(const flatbuffers::Vector<int64_t>& lengths) {
  Shape shape;
  package::ForEachElement(lengths, [&](int64_t length) { shape.push_back(length); });
  return shape;
}

Offset<wire::Configure> WriteSettings(Writer& writer, const HostSettings& settings) {
  const Quotas& quotas = settings.quotas;
  return wire::CreateConfigure(writer, writer.CreateString(settings.driver), writer.CreateString(settings.library),
                               settings.shared, WriteOptions(writer, settings.options),
                               writer.CreateVectorOfStrings(settings.client_options), settings.deadlines.run,
                               settings.deadlines.compile, settings.concurrency, quotas.memory_bytes, quotas.objects,
                               quotas.threads, quotas.connections_per_user);
}

HostSettings ReadSettings(const wire::Configure& message) {
  return {.driver = message.driver()->str(),
          .library = message.library()->str(),
          .shared = message.shared(),
          .options = ReadOptions(*message.options()),
          .client_options = ReadStrings(*message.client_options()),
          .deadlines = {message.run_seconds(), message.compile_seconds()},
          .concurrency = message.concurrency(),
          .quotas = {message.memory_bytes(), message.objects(), message.threads(), message.connections_per_user()}};
}

Offset<wire::Description> WriteDescription(Writer& writer, const DeviceInfo& info) {
  const auto text = [&](std::string_view value) { return writer.CreateString(value); };
  return wire::CreateDescription(
      writer, text(ToString(info.kind)), info.available, text(info.reason), text(info.hardware), text(info.version),
      info.automatic, text(info.vendor), text(info.library_version), text(info.core_version),
      writer.CreateVectorOfStrings(info.targets), info.concurrency, info.emulated, info.plug_in, info.fixed_shapes,
      info.always_fp16, info.saves_programs, info.offline_only, info.has_matmul, info.matmul_layout.a_bytes,
      info.matmul_layout.c_bytes, info.matmul_layout.multiple, info.slow_answers);
}

DeviceInfo ReadDescription(const wire::Description& message) {
  return {.kind = ParseEnum<DeviceKind>(message.kind()->string_view()),
          .available = message.available(),
          .reason = message.reason()->str(),
          .hardware = message.hardware()->str(),
          .version = message.version()->str(),
          .automatic = message.automatic(),
          .vendor = message.vendor()->str(),
          .library_version = message.library_version()->str(),
          .core_version = message.core_version()->str(),
          .targets = ReadStrings(*message.targets()),
          .concurrency = message.concurrency(),
          .emulated = message.emulated(),
          .plug_in = message.plug_in(),
          .isolated = true,
          .fixed_shapes = message.fixed_shapes(),
          .always_fp16 = message.always_fp16(),
          .saves_programs = message.saves_programs(),
          .offline_only = message.offline_only(),
          .has_matmul = message.has_matmul(),
          .matmul_layout = {message.matmul_a_bytes(), message.matmul_c_bytes(), message.matmul_multiple()},
          .slow_answers = message.slow_answers()};
}

Offset<List<wire::Kernel>> WriteProfile(Writer& writer, const std::vector<KernelTime>& profile) {
  std::vector<Offset<wire::Kernel>> kernels;
  for (const KernelTime& time : profile) {
    std::vector<Offset<wire::Origin>> origins;
    for (const Origin& origin : time.origins) {
      origins.push_back(wire::CreateOrigin(writer, writer.CreateString(origin.type), writer.CreateString(origin.name)));
    }
    kernels.push_back(wire::CreateKernelDirect(writer, time.kernel.c_str(), &origins, time.seconds, time.operations));
  }
  return writer.CreateVector(kernels);
}

void ReadProfile(const List<wire::Kernel>& kernels, std::vector<KernelTime>& profile) {
  package::Copier copy(kNoFileBytes);
  for (const wire::Kernel* kernel : kernels) {
    KernelTime time{.kernel = copy(kernel->name()), .seconds = kernel->seconds(), .operations = kernel->operations()};
    for (const wire::Origin* origin : *kernel->origins()) {
      time.origins.push_back({copy(origin->type()), copy(origin->name())});
    }
    profile.push_back(std::move(time));
  }
}

}  // namespace triga::isolation
