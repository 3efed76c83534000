#include "compiler/targets/rockchip/toolkit.h"

#include "base/error.h"
#include "base/interruption.h"
#include "base/os/environment.h"
#include "base/os/folder.h"

namespace triga::rockchip {
namespace {

#include "rockchip_script.inc"

constexpr double kSecondsBetweenChecks = 0.1;
constexpr double kSecondsToTidyUp = 20;

}  // namespace

std::string UsualToolkitFolder() {
  if (std::string named = os::TrustedEnvironment("TRIGA_RKNN_TOOLKIT"); !named.empty()) return named;
  std::string data = os::TrustedEnvironment("XDG_DATA_HOME");
  if (!data.starts_with('/')) data = os::TrustedEnvironment("HOME") + "/.local/share";
  return data + "/triga/rknn-toolkit";
}

void InstallToolkit(const std::string& folder, const std::string& python) try {
  const std::string error = Script({"/usr/bin/env", python}, {"--install", folder}).Receive();
  if (!error.empty()) Fail(ErrorCode::kFile, "{}", error);
} catch (const Error& error) {
  throw error.At(fmt::format("cannot install rknn-toolkit2 with {}", python));
}

Script::Script(std::vector<std::string> python, const std::vector<std::string>& arguments) {
  // With -I, neither PYTHONPATH nor the working folder can replace a pinned package. With -u, the log is in order.
  python.insert(python.end(), {"-I", "-u", "-c", std::string(kScript)});
  python.insert(python.end(), arguments.begin(), arguments.end());
  auto [ours, theirs] = os::Socket::Pair();
  process_.emplace(python, theirs.get());
  socket_.emplace(std::move(ours));
}

void Script::Send(std::string_view part) {
  const uint64_t length = part.size();
  if (!socket_->Send(std::as_bytes(std::span(&length, 1)), -1) || !socket_->Send(std::as_bytes(std::span(part)), -1)) {
    FailAsEnded();
  }
}

std::string Script::Receive() {
  uint64_t length = 0;
  Fill(std::as_writable_bytes(std::span(&length, 1)));
  std::string part(length, '\0');
  Fill(std::as_writable_bytes(std::span(part)));
  return part;
}

void Script::Fill(std::span<std::byte> bytes) {
  for (os::Descriptor unused; !bytes.empty();) {
    Wait();
    const std::optional<size_t> received = socket_->Receive(bytes, unused);
    if (!received) FailAsEnded();
    bytes = bytes.subspan(*received);
  }
}

void Script::Wait() try {
  CheckInterruption();
  socket_->Wait(kSecondsBetweenChecks);
} catch (const Error&) {
  // If it were killed, the script would leave its worker running, and its files.
  socket_->Shutdown();
  process_->Await(kSecondsToTidyUp);
  throw;
}

void Script::FailAsEnded() { Fail(ErrorCode::kDevice, "Python {}", process_->Kill()); }

Toolkit::Toolkit(const std::string& folder) try {
  if (!os::IsFolder(folder + "/bin")) Fail(ErrorCode::kDevice, "it is not installed");
  script_.emplace(std::vector{folder + "/bin/python"}, std::vector<std::string>{"--serve"});
  const std::string error = script_->Receive();
  if (!error.empty()) Fail(ErrorCode::kDevice, "{}", error);
  version_ = script_->Receive();
} catch (const Error& error) {
  Fail(ErrorCode::kDevice,
       "cannot start rknn-toolkit2 in {}: {}; run `triga install rknn`, or name its virtual environment with "
       "--option rknn.toolkit=FOLDER",
       folder, error.what());
}

Conversion Toolkit::Convert(std::string_view chip, std::string_view onnx) {
  script_->Send(chip);
  script_->Send(onnx);
  return {script_->Receive(), script_->Receive(), script_->Receive(), script_->Receive()};
}

}  // namespace triga::rockchip
