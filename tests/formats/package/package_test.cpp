// The package and the cache, where Python cannot reach: extras, each single byte, and what is left unread.

#include "formats/package/package.h"

#include <cstring>
#include <filesystem>
#include <thread>

#include "base/os/file.h"
#include "base/os/folder.h"
#include "device/cache.h"
#include "errors.h"
#include "formats/package/flat.h"
#include "formats/package/graph_codec.h"
#include "ir/expression.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/rules.h"
#include "ir/shape_resolver.h"
#include "temporary_folder.h"

namespace triga {
namespace {

Blob Filled(size_t size, char letter) {
  return Blob::Copy(std::as_bytes(std::span<const char>(std::string(size, letter))));
}

bool Same(const Blob& a, const Blob& b) {
  return a && a.size() == b.size() && std::memcmp(a.bytes().data(), b.bytes().data(), a.size()) == 0;
}

Blob Flipped(const Blob& blob, size_t offset, int bits = 1) {
  AlignedBytes bytes(blob.size());
  std::memcpy(bytes.data(), blob.bytes().data(), blob.size());
  bytes.data()[offset] ^= static_cast<std::byte>(bits);
  return Blob(std::move(bytes));
}

/// x * weights + weights, with the same large weights twice.
Graph Scaling() {
  Graph graph;
  Builder builder(graph);
  const auto weights = [&] { return Expr(builder, builder.Constant(DType::kFloat32, {1100}, Filled(4400, 'w'))); };
  const Expr product = Expr(builder, builder.Input("x", DType::kFloat32, {kUnknown, 1100})) * weights();
  graph.outputs = {(product + weights()).Map(Function::Clamp(-0.0f, 6)).id()};
  return graph;
}

Graph Branching() {
  Graph graph;
  Builder builder(graph);
  const TensorId condition = builder.Input("condition", DType::kBool, {});
  const auto branch = std::make_shared<Graph>(Scaling());
  graph.outputs = {builder.Add(If{branch, branch}, {condition, builder.Input("x", DType::kFloat32, {2, 1100})})};
  return graph;
}

class FolderTest : public testing::Test {
 protected:
  const TemporaryFolder folder;
};

class PackageTest : public FolderTest {
 protected:
  Blob Written() {
    package::Write(folder / "m.triga", {.graph = Scaling(), .inputs = {{"x", {"batch", ""}}}, .outputs = {{"y"}}},
                   {{"region", "rknn", "rk3588", "0", Filled(10, 'a')}, {"plan", "", "rk3566", "", Filled(0, 'b')}});
    return os::MapFile(folder / "m.triga");
  }
};

TEST_F(PackageTest, KeepsExtrasForSeveralChipsAndEqualWeightsOnce) {
  const package::Package read = package::Read(Written());
  ASSERT_EQ(read.extras.size(), 2);
  EXPECT_EQ(read.extras[0].target, "rk3588");
  EXPECT_TRUE(Same(read.extras[0].data, Filled(10, 'a')));
  EXPECT_EQ(read.extras[1].kind, "plan");
  EXPECT_EQ(read.model.inputs[0].axis_names[0], "batch");
  EXPECT_EQ(read.segments.size(), 4);
  for (const package::Segment& segment : read.segments) EXPECT_EQ(segment.offset % 4096, 0);
}

TEST_F(PackageTest, NoticesEveryAlteredByteAndACutAnywhere) {
  const Blob file = Written();
  for (size_t offset = 0; offset < file.size(); ++offset) {
    ASSERT_NE(ErrorOf([&] { package::Verify(package::Read(Flipped(file, offset))); }), "") << offset;
  }
  for (size_t size = 2; size < file.size(); size += 61) {
    EXPECT_ERROR(package::Read(file.Slice(0, size)), "truncated");
  }
}

TEST_F(PackageTest, VerifiesAWeightWhenItIsReadAndNoSooner) {
  const Blob file = Written();
  const package::Package read = package::Read(Flipped(file, package::Read(file).segments[1].offset));
  const Graph& graph = read.model.graph;
  EXPECT_ERROR(graph[graph.nodes[0].inputs[1]].view(), "altered");
}

TEST(GraphCodec, RoundTripsBodiesAndRefusesOrValidatesAnyDamage) {
  const package::EncodedGraph encoded = package::EncodeGraph(Branching());
  EXPECT_TRUE(Same(package::EncodeGraph(package::DecodeGraph(encoded)).structure, encoded.structure));
  EXPECT_ERROR(package::DecodeGraph({encoded.structure, {}}), "segment");
  EXPECT_ERROR(package::DecodeGraph({}), "malformed");
  size_t refused = 0;
  for (size_t offset = 0; offset < encoded.structure.size(); ++offset) {
    for (const int bits : {0x01, 0x04, 0x80}) {
      refused +=
          !ErrorOf([&] { package::DecodeGraph({Flipped(encoded.structure, offset, bits), encoded.segments}); }).empty();
    }
  }
  EXPECT_GT(refused, encoded.structure.size());
}

TEST_F(PackageTest, RefusesAStateOfAnotherTypeThanItsInput) {
  const Tensor state{.name = "s", .dtype = DType::kUint8, .shape = {1, 1100}, .data = Filled(1100, 0)};
  package::Write(folder / "m.triga", {.graph = Scaling(), .states = {state}});
  EXPECT_ERROR(package::Read(os::MapFile(folder / "m.triga")), "is uint8[1,1100], but is read as float32");
}

TEST(GraphCodec, TrustsNoShapeThatARuleCouldNotCheck) {
  Graph graph;
  Builder builder(graph);
  graph.outputs = {Expr(builder, builder.Input("x", DType::kFloat32, {1})).Reshaped(kUnknownElement).id()};
  graph[graph.outputs[0]].shape = {1000};
  const Graph decoded = package::DecodeGraph(package::EncodeGraph(graph));
  EXPECT_ERROR(ShapeResolver(decoded).Resolve(std::vector{TensorView{DType::kFloat32, {1}}}), "not known");
}

TEST(Copier, RefusesOneTextThatIsListedAgainAndAgain) {
  flatbuffers::FlatBufferBuilder builder;
  const auto list = builder.CreateVector(std::vector(2000, builder.CreateString(std::string(100'000, 'a'))));
  EXPECT_ERROR(package::Copier(builder.GetSize())(flatbuffers::GetTemporaryPointer(builder, list)), "expand to");
}

using CacheTest = FolderTest;

TEST_F(CacheTest, JoinsPiecesAndMissesWhatIsDamaged) {
  const Cache cache(folder / "made/on/demand", 64 << 20);
  EXPECT_FALSE(cache.Find("key"));
  cache.Store("key", std::vector{Filled(5, 'a'), Filled(0, 'a'), Filled(17 << 20, 'a')});
  EXPECT_TRUE(Same(cache.Find("key"), Filled((17 << 20) + 5, 'a')));
  EXPECT_FALSE(cache.Find("other"));

  const std::string path = os::ListFiles(folder / "made/on/demand").at(0).path;
  const Blob entry = os::MapFile(path);
  for (const Blob& damaged : {Flipped(entry, 9 << 20), Flipped(entry, entry.size() - 12), entry.Slice(0, 99), Blob()}) {
    os::WriteFile(path, damaged.bytes());
    EXPECT_FALSE(cache.Find("key"));
  }
}

TEST_F(CacheTest, DropsWhatWasUsedLongestAgo) {
  const Cache cache(folder.path(), 2500);
  const std::vector pieces{Filled(1000, 'a')};
  cache.Store("first", pieces);
  cache.Store("second", pieces);
  for (const os::FolderEntry& entry : os::ListFiles(folder.path())) {
    std::filesystem::last_write_time(entry.path, std::filesystem::last_write_time(entry.path) - std::chrono::hours(1));
  }
  EXPECT_TRUE(cache.Find("first"));
  cache.Store("third", pieces);
  cache.Store("too large", std::vector{Filled(3000, 'a')});
  EXPECT_TRUE(cache.Find("first") && cache.Find("third"));
  EXPECT_FALSE(cache.Find("second") || cache.Find("too large"));
}

TEST_F(CacheTest, PassesOverAFolderThatCannotBeMade) {
  os::WriteFile(folder / "file", {});
  const Cache cache(folder / "file/triga", 1000);
  cache.Store("key", {});
  EXPECT_FALSE(cache.Find("key"));
}

TEST_F(CacheTest, RacingWritersNeverShowAMixture) {
  const auto race = [&](char letter) {
    const Cache cache(folder.path(), 1 << 20);
    for (int turn = 0; turn < 50; ++turn) {
      cache.Store("key", std::vector{Filled(9000, letter), Filled(9000, letter)});
      const Blob found = cache.Find("key");
      EXPECT_TRUE(!found || Same(found, Filled(18000, 'a')) || Same(found, Filled(18000, 'b')));
    }
  };
  std::thread other(race, 'a');
  race('b');
  other.join();
  EXPECT_TRUE(Cache(folder.path(), 1 << 20).Find("key"));
}

}  // namespace
}  // namespace triga
