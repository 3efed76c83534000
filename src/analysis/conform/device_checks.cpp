#include <algorithm>

#include "analysis/conform/checks.h"
#include "device/shared_buffer.h"
#include "ir/ops/custom.h"

namespace triga::conform {
namespace {

void AddIdentityChecks(Suite& suite) {
  const Subject& subject = suite.subject;
  const DeviceInfo& info = subject.info();
  suite.Add("identity", "hardware and version", [&] {
    if (info.hardware.empty()) Fault("it does not name its hardware");
    if (info.version.empty() || info.version.front() == ',') Fault("it does not give its version");
    if (info.plug_in && info.vendor.empty()) Fault("it does not name its vendor");
  });
  suite.Add("identity", "the same when opened again", [&] {
    const DeviceInfo again = suite.options.open({})->Describe();
    if (again.hardware != info.hardware || again.version != info.version || again.kind != info.kind) {
      Fault("it was {} {}, and is now {} {}", info.hardware, info.version, again.hardware, again.version);
    }
  });
  suite.Add("identity", "an unknown option", [&] {
    ExpectRefusal("an option that it cannot know", [&] { suite.options.open({{"no_such_option", "1"}}); });
  });

  suite.Add("capabilities", "targets", [&] {
    if (info.targets.empty()) throw Skip{"the device compiles for no named target"};
    for (const std::string& target : info.targets) {
      const Subject compiler(suite.options.open({{"target", target}}));
      const Case& probe = compiler.Choose(suite.cases, false);
      if (Subject::SavedBy(*compiler.Prepare(probe)).size() == 0) Fault("its program for {} is empty", target);
    }
  });
  suite.Add("capabilities", "fp16 allowed", [&] { subject.Try(suite.Probe(), {.allow_fp16 = true}); });
}

void AddSupportChecks(Suite& suite) {
  const Subject& subject = suite.subject;
  suite.Add("support", "no nodes", [&] {
    if (!subject.driver().Refusals(Graph()).empty()) Fault("it answered for nodes that are not there");
  });
  suite.Add("support", "an unknown operator", [&] {
    if (!subject.info().plug_in) throw Skip{"a built-in driver knows every operator"};
    CaseBuilder builder(kFloat32[0]);
    builder.Add(Custom{"conformance::Unknown", {static_cast<int64_t>(DType::kFloat32)}}, {builder.Input({1, 4})});
    if (subject.Refusal(std::move(builder).Finish("")).empty()) Fault("it claims an operator that does not exist");
  });
  suite.Add("support", "some case", [&] {
    const auto claimed = [&](const Case& tried) { return subject.Refusal(tried).empty(); };
    if (std::ranges::none_of(suite.cases, claimed)) Fault("it claims none of the cases");
  });
  suite.Add("support", "the same answers twice", [&] {
    for (const Case& tried : suite.cases) {
      if (subject.Refusal(tried).empty() != subject.Refusal(tried).empty())
        Fault("it changed its mind on {}", tried.name);
    }
  });
}

void AddBufferChecks(Suite& suite) {
  const Subject& subject = suite.subject;
  suite.Add("buffers", "allocate and release", [&] {
    std::vector<std::shared_ptr<Buffer>> buffers;
    for (const size_t size : {0, 1, 224, 224, 1 << 20}) {
      const Buffer& buffer = *buffers.emplace_back(subject.driver().Allocate(size));
      if (buffer.size() != size) Fault("it gave {} bytes for {}", buffer.size(), size);
      std::fill_n(buffer.data(), size, static_cast<std::byte>(buffers.size()));
    }
    for (size_t i = 1; i < buffers.size(); ++i) {
      if (buffers[i]->data()[0] != static_cast<std::byte>(i + 1)) Fault("two of its buffers are the same memory");
    }
  });
  suite.Add("buffers", "too large",
            [&] { ExpectRefusal("a buffer past the limit", [&] { subject.driver().Allocate(kMaxTensorBytes + 1); }); });
  suite.Add("buffers", "an invalid descriptor",
            [&] { ExpectRefusal("descriptor -1", [] { ImportSharedBuffer(-1, 1); }); });
  suite.Add("buffers", "a run in imported memory", [&] { subject.Try(suite.Probe(), {}, Memory::kImported); });
  suite.Add("buffers", "a run in plain memory", [&] { subject.Try(suite.Probe(), {}, Memory::kPlain); });
}

}  // namespace

void AddDeviceChecks(Suite& suite) {
  AddIdentityChecks(suite);
  AddSupportChecks(suite);
  AddBufferChecks(suite);
}

}  // namespace triga::conform
