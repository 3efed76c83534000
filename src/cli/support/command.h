#pragma once

#include <memory>
#include <span>
#include <string>

#include "cli/support/arguments.h"
#include "cli/support/json.h"

namespace triga::cli {

/// What a command found, in both of its forms. One goes to standard output, as `--json` says.
struct Result {
  std::string text;
  Json json;
  bool succeeded = true;  ///< False gives exit status 1 after printing, as when a check fails.
};

/// One of the program's commands. Its members receive the arguments before Run is called.
class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Arguments& arguments) = 0;
  /// Throws UsageError for arguments that do not go together, and Error for a failure.
  virtual Result Run() = 0;
};

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

/// The whole of `main` for a program with several commands. Returns 0 for success, 1 for failure and 2 for usage.
int RunProgram(const char* name, const char* summary, std::span<const CommandEntry> commands,
               std::span<char*> arguments);

/// The same for a program that is one command.
int RunProgram(const CommandEntry& program, std::span<char*> arguments);

}  // namespace triga::cli
