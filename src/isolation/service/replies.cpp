#include "isolation/service/replies.h"

namespace triga::isolation {
namespace {

constexpr size_t kMostLogLines = 1000;

thread_local Channel* answering = nullptr;

}  // namespace

bool AnswerOrRefuse(Channel& channel, FunctionRef<void()> answer) {
  struct Scope {
    ~Scope() { answering = nullptr; }
  } const scope;
  answering = &channel;
  try {
    answer();
    return true;
  } catch (const ChannelBroken&) {
    throw;
  } catch (const Error& error) {
    channel.SendFailure(error.code(), error.what());
  } catch (const std::exception& error) {
    channel.SendFailure(ErrorCode::kDevice, error.what());
  }
  return false;
}

bool LogToClient(LogLevel level, const std::string& text) {
  if (answering == nullptr) return false;
  if (answering->outgoing_log().size() < kMostLogLines) answering->outgoing_log().emplace_back(level, text);
  return true;
}

}  // namespace triga::isolation
