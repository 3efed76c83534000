// Turns a model into a .triga package, which opens faster, takes less memory and is all that a device needs.
#ifndef TRIGA_COMPILE_H
#define TRIGA_COMPILE_H

#include "triga/options.h"

/// Every setting has a default. Not safe to change from two threads at once.
typedef struct triga_compile_options triga_compile_options;

TRIGA_API triga_status triga_compile_options_create(triga_compile_options** options);
TRIGA_API void triga_compile_options_destroy(triga_compile_options* options);

/// Gives a dynamic input a shape. With one, the input is fixed. With several, or with padding, it stays dynamic, and
/// devices that need fixed shapes serve those listed; the n-th shapes of all such inputs go together.
TRIGA_API triga_status triga_compile_options_add_shape(triga_compile_options* options, const char* input,
                                                       const int64_t* lengths, size_t rank);

/// Lets `axis` of an input be lengthened with `value` to the next listed shape. The outputs are cropped again.
TRIGA_API triga_status triga_compile_options_set_padding(triga_compile_options* options, const char* input, size_t axis,
                                                         double value);

/// Names the next class. Labels given here replace the model's own.
TRIGA_API triga_status triga_compile_options_add_label(triga_compile_options* options, const char* label);

/// Keys that start with "triga." are Triga's own.
TRIGA_API triga_status triga_compile_options_set_metadata(triga_compile_options* options, const char* key,
                                                          const char* value);

/// Makes `input` take camera frames, and gives it one of the settings of docs/preprocessing.md, such as "format" and
/// "nv12". The name may be "" if the model has one input. triga_compile checks the settings.
TRIGA_API triga_status triga_compile_options_set_preprocessing(triga_compile_options* options, const char* input,
                                                               const char* key, const char* value);

/// Adds to the package the programs that vendors' compilers make for `chip`, as docs/targets.md describes.
TRIGA_API triga_status triga_compile_options_add_target(triga_compile_options* options, const char* chip);

/// Whether each target also gets programs that expose their inner tensors, so that tuning can name a wrong node.
TRIGA_API triga_status triga_compile_options_set_taps(triga_compile_options* options, bool taps);

/// Keeps off each chip the nodes that were found wrong there. `path` is the package that triga_tune wrote.
TRIGA_API triga_status triga_compile_options_set_plan(triga_compile_options* options, const char* path);

/// Replaces the file `destination`, whole or not at all. The same model and options give the same bytes.
///
/// `reading` gives the signature and the custom operators with which `source` is read, and the targets' driver
/// options and fp16 permission. It and `options` may be NULL.
/// A build without the compiler returns TRIGA_UNSUPPORTED.
TRIGA_API triga_status triga_compile(const char* source, const char* destination, const triga_options* reading,
                                     const triga_compile_options* options);

#endif
