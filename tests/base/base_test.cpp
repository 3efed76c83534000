#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <thread>

#include "base/arena_plan.h"
#include "base/blob.h"
#include "base/cancellation.h"
#include "base/checked.h"
#include "base/named_enum.h"
#include "base/os/file.h"
#include "base/thread_pool.h"
#include "temporary_folder.h"

namespace triga {

TRIGA_NAMED_ENUM(Horse, kLeft, kMiddle, kFarRight)

namespace {

Bytes BytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

std::string_view TextOf(const Blob& blob) { return {reinterpret_cast<const char*>(blob.bytes().data()), blob.size()}; }

TEST(NamedEnum, PrintsAndParsesItsNames) {
  EXPECT_EQ(fmt::format("{}", Horse::kFarRight), "FarRight");
  EXPECT_EQ(ParseEnum<Horse>("Middle"), Horse::kMiddle);
  EXPECT_THROW(ParseEnum<Horse>("Far"), Error);
}

TEST(Checked, RefusesOverflow) {
  EXPECT_EQ(CheckedMultiply(1 << 20, 1 << 20), int64_t{1} << 40);
  EXPECT_THROW(CheckedMultiply(int64_t{1} << 40, int64_t{1} << 40), Error);
  EXPECT_THROW(AlignedBytes(size_t{1} << 40), Error);
}

TEST(Blob, LoadsOnceAndOnlyWhenRead) {
  int loads = 0;
  const Blob blob = Blob::Lazy(3, [&] { return ++loads, Blob::Copy(BytesOf("abc")); });
  EXPECT_EQ(blob.size(), 3);
  EXPECT_EQ(loads, 0);
  EXPECT_EQ(TextOf(blob), "abc");
  EXPECT_EQ(TextOf(blob.Slice(1, 2)), "bc");
  EXPECT_EQ(loads, 1);
  EXPECT_THROW(blob.Slice(2, 2), Error);
}

TEST(Blob, CopiesOnlyMisplacedBytes) {
  const Blob whole = Blob::Copy(BytesOf("abcdefgh"));
  EXPECT_EQ(whole.Aligned(4), whole.bytes().data());
  const Blob odd = whole.Slice(1, 4);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(odd.Aligned(4)) % 4, 0);
  EXPECT_EQ(*odd.Aligned(4), std::byte{'b'});
}

TEST(FileWriter, LeavesTheOldFileUntilCommitted) {
  const TemporaryFolder folder;
  const std::string path = folder / "file";
  os::WriteFile(path, BytesOf("old"));
  os::FileWriter(path).Write(BytesOf("abandoned"));
  EXPECT_EQ(TextOf(os::MapFile(path)), "old");
  os::WriteFile(path, BytesOf("new"));
  EXPECT_EQ(TextOf(os::MapFile(path)), "new");
  std::remove(path.c_str());
  EXPECT_THROW(os::MapFile(path), Error);
}

TEST(ThreadPool, RunsEachIndexOnceForSeveralCallers) {
  ThreadPool pool(3);
  const auto call = [&] {
    for (int count = 0; count < 300; ++count) {
      std::vector<std::atomic<int>> visits(count);
      pool.For(count, [&](int64_t index, int thread) { visits[index] += thread < pool.size() ? 1 : 2; });
      for (const std::atomic<int>& visit : visits) ASSERT_EQ(visit, 1);
    }
  };
  std::thread other(call);
  call();
  other.join();
}

TEST(ArenaPlan, KeepsLiveBlocksApart) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<Lifetime> blocks;
    const auto [steps, longest] = round == 0 ? std::pair(1000, 1000) : std::pair(40, 6);
    for (int step = 0; step < steps; ++step) blocks.push_back({random() % 5000, step, step + int(random() % longest)});
    const ArenaPlan plan = PlanArena(blocks);
    EXPECT_GE(plan.size, plan.peak_live);
    for (size_t a = 0; a < blocks.size(); ++a) {
      EXPECT_LE(plan.offsets[a] + blocks[a].size, plan.size);
      for (size_t b = a + 1; b < blocks.size() && blocks[b].first <= blocks[a].last; ++b) {
        EXPECT_TRUE(plan.offsets[a] + blocks[a].size <= plan.offsets[b] ||
                    plan.offsets[b] + blocks[b].size <= plan.offsets[a]);
      }
    }
  }
}

TEST(Cancellation, IsPolledByOneOfItsThreadsOnly) {
  std::thread::id asker;
  Cancellation cancellation;
  cancellation.SetPoll([](void* id) { return (*static_cast<std::thread::id*>(id) = std::this_thread::get_id(), true); },
                       &asker);
  cancellation.PollOnThisThread();
  const auto check_until_stopped = [&] { EXPECT_ANY_THROW(while (true) cancellation.Check()); };
  std::thread side_lane(check_until_stopped);
  check_until_stopped();
  side_lane.join();
  EXPECT_EQ(asker, std::this_thread::get_id());
}

}  // namespace
}  // namespace triga
