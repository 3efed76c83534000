#pragma once

#include "base/function_ref.h"
#include "isolation/wire/channel.h"

namespace triga::isolation {

/// Calls `answer`, which ends by sending a reply. If it throws, the error is the reply and this returns false.
/// What this thread logs meanwhile goes to the client with it. ChannelBroken passes through.
bool AnswerOrRefuse(Channel& channel, FunctionRef<void()> answer);

/// For the process's log sink. False if this thread is not answering a client.
bool LogToClient(LogLevel level, const std::string& text);

}  // namespace triga::isolation
