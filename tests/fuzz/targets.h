#pragma once

#include <cstdint>
#include <string>

#include "base/blob.h"

// Each target gives its input to one parser, and uses what comes of it as Triga would. It may throw an Error, which is
// a refusal. Anything else that it throws or does is a finding.
namespace triga::fuzz {

void TryOnnx(const Blob& input);
void TryTflite(const Blob& input);
/// Mends the checksums first.
void TryPackage(const Blob& input);

void TryNpy(const Blob& input);
/// Only the headers that Triga reads itself; stb decodes the pixels.
void TryPictureHeaders(const Blob& input);
void TryInputList(const Blob& input);
void TryEncodings(const Blob& input);

/// The input is a *conversation*: a client's messages, four zeros, and the file that goes with each of them.
void TryService(const Blob& input);
/// The conversation that runs a package's model, which lets packages seed the service. Other inputs stay as they are.
std::string AsConversation(const Blob& input);

}  // namespace triga::fuzz
