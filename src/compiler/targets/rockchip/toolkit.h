#pragma once

#include "base/os/process.h"
#include "base/os/socket.h"

namespace triga::rockchip {

/// The toolkit's virtual environment unless the user names another: $TRIGA_RKNN_TOOLKIT, or else
/// $XDG_DATA_HOME/triga/rknn-toolkit.
std::string UsualToolkitFolder();

/// Makes or repairs that environment with the interpreter `python`, whose messages go to standard error.
void InstallToolkit(const std::string& folder, const std::string& python);

/// toolkit.py in a child process, and the socket to it.
class Script {
 public:
  /// `python` is the start of a command line, and `arguments` are the script's.
  Script(std::vector<std::string> python, const std::vector<std::string>& arguments);

  /// Both throw kDevice if the process has ended.
  void Send(std::string_view part);
  std::string Receive();

 private:
  void Fill(std::span<std::byte> bytes);
  void Wait();
  [[noreturn]] void FailAsEnded();

  std::optional<os::Socket> socket_;
  std::optional<os::ChildProcess> process_;
};

/// What the toolkit made of one ONNX model.
struct Conversion {
  std::string error;  ///< Why it refused the model, or nothing.
  std::string log;
  std::string layers_on_cpu;  ///< The toolkit's names for those that it did not give to the NPU, one to a line.
  std::string blob;
};

/// Rockchip's rknn-toolkit2, imported once for any number of models.
class Toolkit {
 public:
  /// Throws kDevice, with the remedy, if it is not in that virtual environment or does not start.
  explicit Toolkit(const std::string& folder);

  const std::string& version() const { return version_; }
  Conversion Convert(std::string_view chip, std::string_view onnx);

 private:
  std::optional<Script> script_;
  std::string version_;
};

}  // namespace triga::rockchip
