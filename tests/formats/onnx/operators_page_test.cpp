#include <gtest/gtest.h>

#include <cstdlib>

#include "base/as_text.h"
#include "base/os/file.h"
#include "formats/onnx/operators.h"

namespace triga::onnx {
namespace {

std::string OperatorTables() {
  std::string families = "| Kind | Operators |\n|---|---|\n";
  std::map<std::string_view, Names> limited;
  for (const Family& family : AllFamilies()) {
    Names names;
    for (const Operator& entry : family.operators) {
      names.push_back(entry.name);
      if (!entry.limit.empty()) limited[entry.limit].push_back(entry.name);
    }
    families += fmt::format("| {} | `{}` |\n", family.title, Join(names, "`, `"));
  }
  std::string limits = "| Operators | Limit |\n|---|---|\n";
  for (const auto& [limit, names] : limited) limits += fmt::format("| `{}` | {} |\n", Join(names, "`, `"), limit);
  return families + "\n" + limits;
}

TEST(OperatorsPage, EndsWithTheReadersOwnTables) {
  const std::string page(AsText(os::MapFile(OPERATORS_PAGE).bytes()));
  const std::string current = page.substr(0, page.find("| Kind |")) + OperatorTables();
  if (std::getenv("TRIGA_UPDATE_DOCS")) return os::WriteFile(OPERATORS_PAGE, std::as_bytes(std::span(current)));
  EXPECT_EQ(page, current) << "Run this test with TRIGA_UPDATE_DOCS=1 to rewrite the page";
}

}  // namespace
}  // namespace triga::onnx
