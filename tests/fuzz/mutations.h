#pragma once

#include <random>
#include <string>

// Changes to an input that keep its structure. Most of libFuzzer's own shift the bytes, which breaks every length and
// offset around them, so that the parser refuses the result at its first step.
namespace triga::fuzz {

using Random = std::minstd_rand;

/// libFuzzer's own mutation.
void MutateBytes(std::string& input, Random& random);

/// Changes, drops, repeats or replaces one field, at any depth, of a Protocol Buffers message.
void MutateFields(std::string& input, Random& random);

/// Changes a few bytes in place, as suits FlatBuffers.
void MutateWords(std::string& input, Random& random);

}  // namespace triga::fuzz
