#pragma once

#include <functional>
#include <string>

#include "api/compile.h"
#include "triga/quantize.h"

struct triga_compile_options {
  triga::CompileOptions compile;
  std::function<void(const std::string& json)> take_report;
};
