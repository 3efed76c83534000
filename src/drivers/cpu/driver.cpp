#include "drivers/cpu/driver.h"

#include "base/error.h"
#include "base/version.h"
#include "drivers/cpu/instruction_sets.h"
#include "drivers/cpu/method.h"
#include "drivers/cpu/region.h"

namespace triga::cpu {
namespace {

/// Raise this with any change to what lowering packs, or to its order: it keeps older cached weights from being used.
constexpr int kPackingRevision = 5;

class CpuDriver final : public Driver {
 public:
  explicit CpuDriver(const Kernels& kernels) : kernels_(kernels) {}

  DeviceInfo Describe() const override {
    return {.name = "cpu",
            .kind = DeviceKind::kCpu,
            .hardware = kernels_.name,
            .version = fmt::format("{}.{}", Version(), kPackingRevision),
            .automatic = true,
            .vendor = "Triga",
            .methods = Method::Names()};
  }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    return std::vector<std::string>(graph.nodes.size());
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    return PrepareRegion(*region, kernels_, options);
  }

 private:
  const Kernels& kernels_;
};

const Kernels& KernelsNamed(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Kernels& kernels : RunnableKernels()) {
    if (kernels.name == name) return kernels;
    names.emplace_back(kernels.name);
  }
  InvalidArgument("cpu.isa is \"{}\", but this processor runs {}", name, Join(names));
}

}  // namespace

std::unique_ptr<Driver> OpenDriver(const DriverOptions& options) {
  const Kernels* kernels = &RunnableKernels().back();
  for (const auto& [key, value] : options) {
    if (key != "isa") InvalidArgument("there is no option cpu.{}; the cpu device has cpu.isa", key);
    kernels = &KernelsNamed(value);
  }
  return DriverOver(*kernels);
}

std::unique_ptr<Driver> DriverOver(const Kernels& kernels) { return std::make_unique<CpuDriver>(kernels); }

}  // namespace triga::cpu
