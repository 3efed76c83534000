#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/shape.h"

namespace triga::cli {

/// A mistake in the command line itself, which gives exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Flag {
  const char* names;  ///< "-o,--output" for an option, or "MODEL" for a positional argument.
  const char* value;  ///< What the help calls the value: "FILE". Empty for a positional argument.
  const char* help;
  bool required = false;
};

/// Where a command declares its arguments. What they are stored in must outlive the parsing.
class Arguments {
 public:
  /// Takes one value. Throws UsageError, or Error, if it is no good.
  using Parser = std::function<void(const std::string&)>;

  virtual ~Arguments() = default;

  virtual void Switch(const char* names, const char* help, bool& value) = 0;
  /// Given at most once.
  virtual void Single(const Flag& flag, Parser parse) = 0;
  /// Given any number of times.
  virtual void Repeated(const Flag& flag, Parser parse) = 0;

  void Text(const Flag& flag, std::string& value);
  void Texts(const Flag& flag, std::vector<std::string>& values);
  /// A whole number from 1 to `most`.
  void Count(const Flag& flag, int& value, int most = 1'000'000'000);
  /// A finite number that is not negative.
  void Number(const Flag& flag, double& value);

  /// One of a few words, each standing for a value.
  template <class T>
  void Choice(const Flag& flag, T& value, std::vector<std::pair<std::string_view, T>> choices) {
    Single(flag, [&value, choices = std::move(choices)](const std::string& word) {
      std::vector<std::string_view> words;
      for (const auto& choice : choices) words.push_back(choice.first);
      value = choices[IndexOfWord(words, word)].second;
    });
  }

 private:
  static size_t IndexOfWord(const std::vector<std::string_view>& words, std::string_view word);
};

// Each of these throws UsageError for text of another form.

/// "123.7,116.3,103.5"
std::vector<float> ParseNumbers(std::string_view text);
/// "1x3x224x224"
Shape ParseShape(std::string_view text);
/// "KEY=VALUE", split at the first "=".
std::pair<std::string, std::string> ParseAssignment(std::string_view text);

}  // namespace triga::cli
