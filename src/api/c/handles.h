#pragma once

#include <memory>
#include <vector>

#include "api/open.h"
#include "base/interruption.h"
#include "triga/triga.h"

// The handles that more than one part of the C API looks into.

struct triga_options {
  triga::OpenOptions open;
  triga::PollCallback poll;
};

struct triga_buffer {
  std::shared_ptr<triga::Buffer> buffer;
};

struct triga_session {
  std::shared_ptr<const triga::Session> session;
  std::vector<triga_tensor_info> inputs;
  std::vector<triga_tensor_info> outputs;
  std::vector<std::vector<const char*>> axis_names;
  std::vector<const char*> metadata_keys;
};

namespace triga {

/// The defaults if `options` is null.
inline OpenOptions OptionsOrDefaults(const triga_options* options) { return options ? options->open : OpenOptions{}; }
inline PollCallback PollOf(const triga_options* options) { return options ? options->poll : PollCallback{}; }

}  // namespace triga
