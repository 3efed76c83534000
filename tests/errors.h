#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/error.h"
#include "base/function_ref.h"

namespace triga {

/// The message of the Error that `work` throws, or "".
inline std::string ErrorOf(FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace triga

#define EXPECT_ERROR(statement, text) EXPECT_PRED_FORMAT2(testing::IsSubstring, text, ErrorOf([&] { statement; }))
