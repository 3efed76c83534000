#include "cli/support/command.h"

// CLI11 is slow to compile, so no other file includes it.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/log.h"
#include "base/version.h"
#include "cli/support/terminal.h"

namespace triga::cli {
namespace {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kUsage = 2;

/// A command with its arguments declared to CLI11.
class DeclaredCommand : public Arguments {
 public:
  DeclaredCommand(const CommandEntry& entry, CLI::App& parser) : command_(entry.make()), parser_(parser) {
    command_->Declare(*this);
    Switch("--json", "Print the result as JSON", json_);
    Switch("-v,--verbose", "Say what Triga decides as it works", verbose_);
  }

  void Switch(const char* names, const char* help, bool& value) final {
    parser_.add_flag_callback(names, [&value] { value = true; }, help);
  }

  void Single(const Flag& flag, Parser parse) final { Add(flag, std::move(parse)); }

  void Repeated(const Flag& flag, Parser parse) final {
    CLI::Option* option = Add(flag, std::move(parse))->take_all();
    if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
  }

  bool chosen() const { return parser_.parsed(); }

  int Run() {
    SetLogSink([verbose = verbose_](LogLevel level, const std::string& message) {
      if (level == LogLevel::kWarning) PrintMessage("warning: " + message);
      if (level == LogLevel::kInfo && verbose) PrintMessage(message);
    });
    const Result result = command_->Run();
    const std::string output = json_ ? result.json.Text() + "\n" : Printable(result.text);
    if (std::fputs(output.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
      Fail(ErrorCode::kFile, "cannot write to standard output: {}", std::strerror(errno));
    }
    return result.succeeded ? kSuccess : kFailure;
  }

 private:
  CLI::Option* Add(const Flag& flag, Parser parse) {
    const CLI::callback_t take = [flag, parse = std::move(parse)](const CLI::results_t& values) {
      try {
        for (const std::string& value : values) parse(value);
      } catch (const std::runtime_error& error) {
        throw CLI::ValidationError(flag.names, error.what());
      }
      return true;
    };
    return parser_.add_option(flag.names, take, flag.help)->type_name(flag.value)->required(flag.required);
  }

  std::unique_ptr<Command> command_;
  CLI::App& parser_;
  bool json_ = false;
  bool verbose_ = false;
};

using DeclaredCommands = std::vector<std::unique_ptr<DeclaredCommand>>;

int ReportUsage(const CLI::App& parser, std::string_view mistake) {
  std::string name = parser.get_name();
  for (const CLI::App* command : parser.get_subcommands()) name += " " + command->get_name();
  PrintMessage(fmt::format("error: {}\nSee \"{} --help\".", mistake, name));
  return kUsage;
}

int ParseAndRun(CLI::App& parser, const DeclaredCommands& commands, std::span<char*> arguments) {
  parser.set_version_flag("--version", fmt::format("{} {}", parser.get_name(), Version()));
  try {
    parser.parse(static_cast<int>(arguments.size()), arguments.data());
    for (const auto& command : commands) {
      if (command->chosen()) return command->Run();
    }
    std::fputs(parser.help().c_str(), stderr);
    return kUsage;
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    return ReportUsage(parser, error.what());
  } catch (const UsageError& error) {
    return ReportUsage(parser, error.what());
  } catch (const std::bad_alloc&) {
    PrintMessage("error: out of memory");
  } catch (const std::exception& error) {
    PrintMessage(fmt::format("error: {}", error.what()));
  }
  return kFailure;
}

}  // namespace

int RunProgram(const char* name, const char* summary, std::span<const CommandEntry> commands,
               std::span<char*> arguments) {
  CLI::App parser(summary, name);
  parser.require_subcommand(0, 1);
  DeclaredCommands declared;
  for (const CommandEntry& entry : commands) {
    declared.push_back(std::make_unique<DeclaredCommand>(entry, *parser.add_subcommand(entry.name, entry.summary)));
  }
  return ParseAndRun(parser, declared, arguments);
}

int RunProgram(const CommandEntry& program, std::span<char*> arguments) {
  CLI::App parser(program.summary, program.name);
  DeclaredCommands declared;
  declared.push_back(std::make_unique<DeclaredCommand>(program, parser));
  return ParseAndRun(parser, declared, arguments);
}

}  // namespace triga::cli
