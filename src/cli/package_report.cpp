#include "cli/package_report.h"

#include "base/error.h"
#include "base/os/file.h"
#include "cli/support/table.h"
#include "formats/package/package.h"

namespace triga::cli {
namespace {

Result Describe(const package::Package& package, size_t size) {
  const std::string digest = fmt::format("{:016x}", package.digest);
  Table table("ll");
  table.AddRow({"format", fmt::format("{}, written by {}", package.format_version, package.producer)});
  table.AddRow({"digest", digest});
  table.AddRow(
      {"size", fmt::format("{} in {}, all verified", BytesText(size), CountText(package.segments.size(), "segment"))});
  if (!package.custom_ops.empty()) table.AddRow({"custom operators", Join(package.custom_ops)});
  if (!package.model.states.empty()) table.AddRow({"state", CountText(package.model.states.size(), "tensor")});

  Json extras = Json::List();
  for (const auto& [kind, device, target, key, data] : package.extras) {
    const std::string hardware = device.empty() ? target : fmt::format("{} {}", device, target);
    table.AddRow({kind, fmt::format("{} for {}, {}", key, hardware, BytesText(data.size()))});
    extras.Append(
        Json::Object({{"kind", kind}, {"device", device}, {"target", target}, {"key", key}, {"bytes", data.size()}}));
  }
  const Json segments = Json::List(package.segments, [](const package::Segment& segment) {
    return Json::Object({{"offset", segment.offset},
                         {"bytes", segment.data.size()},
                         {"checksum", fmt::format("{:016x}", segment.checksum)}});
  });
  return {table.Text(2), Json::Object({{"format_version", package.format_version},
                                       {"producer", package.producer},
                                       {"digest", digest},
                                       {"bytes", size},
                                       {"custom_ops", Json::List(package.custom_ops)},
                                       {"states", package.model.states.size()},
                                       {"extras", extras},
                                       {"segments", segments}})};
}

}  // namespace

Result ReportPackage(const std::string& path) {
  const Blob file = os::MapFile(path);
  try {
    const package::Package package = package::Read(file);
    package::Verify(package);
    return Describe(package, file.size());
  } catch (const Error& error) {
    throw error.At(path);
  }
}

}  // namespace triga::cli
