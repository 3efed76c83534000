#include "drivers/opencl/host/sources.h"

#include "base/error.h"
#include "base/hash.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"

namespace triga::opencl {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr File kFiles[] = {
#include "kernel_sources.inc"
};

std::string_view TextOf(std::string_view name) {
  for (const File& file : kFiles) {
    if (file.name == name) return file.text;
  }
  Fail(ErrorCode::kInternal, "there is no kernel file {}", name);
}

/// OpenCL 1.2 can include only from the disk, so the files are joined here. #line keeps a compiler's messages useful.
void Append(std::string_view name, std::string& source) {
  source += fmt::format("#line 1 \"{}\"\n", name);
  int number = 0;
  for (const std::string_view line : Split(TextOf(name), '\n')) {
    ++number;
    if (line.starts_with("#include \"")) {
      Append(Split(line, '"')[1], source);
      source += fmt::format("#line {} \"{}\"", number + 1, name);
    } else if (line != "#pragma once") {
      source += line;
    }
    source += '\n';
  }
}

/// C has no scoped enums, so BinaryKind::kAdd becomes kBinaryAdd.
std::string Declare(std::string_view scope, std::string_view enumerators) {
  std::string text = "enum {";
  for (const std::string_view name : Split(enumerators, ','))
    text += fmt::format("k{}{},", scope, Trim(name).substr(1));
  return text + "};\n";
}

std::string Enums() {
  return Declare("DType",
                 "kNone, kFloat32, kFloat16, kFloat64, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, "
                 "kUint64, kBool") +
         Declare("Function", EnumeratorList(FunctionKind{})) + Declare("Binary", EnumeratorList(BinaryKind{})) +
         Declare("Relation", EnumeratorList(Relation{})) + Declare("Pool", EnumeratorList(PoolKind{})) +
         Declare("Reduce", EnumeratorList(ReduceKind{}));
}

}  // namespace

std::string SourceOf(std::string_view name) {
  std::string source = Enums();
  Append(fmt::format("{}.cl", name), source);
  return source;
}

uint64_t HashOfSources() {
  uint64_t hash = Hash(Enums());
  for (const File& file : kFiles) hash = Hash(file.text, hash);
  return hash;
}

}  // namespace triga::opencl
