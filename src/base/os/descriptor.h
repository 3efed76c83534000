#pragma once

#include <string_view>
#include <utility>

namespace triga::os {

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_ = -1;
};

/// Throws kFile with "cannot `action` `subject`: " and the reason that errno gives.
[[noreturn]] void FailWithErrno(std::string_view action, std::string_view subject);

}  // namespace triga::os
