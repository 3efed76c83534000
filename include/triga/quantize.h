// Quantization: the settings of triga_compile that docs/quantization.md describes.
//
// The callbacks are called on the thread that called triga_compile, and only until it returns. One that returns a
// message, in place of NULL, ends the compilation with that error; Triga copies the message at once.
#ifndef TRIGA_QUANTIZE_H
#define TRIGA_QUANTIZE_H

#include "triga/compile.h"

/// Gives one setting its value, such as "precision" and "int8", or "calibration" and the path of a folder.
TRIGA_API triga_status triga_compile_options_set_quantization(triga_compile_options* options, const char* key,
                                                              const char* value);

/// Fills in `tensor` with one input of one sample. It arrives with the input's type. The data must stay valid until
/// the next call. Each sample is asked for several times.
typedef const char* (*triga_sample_callback)(void* user_data, size_t sample, const char* input, triga_tensor* tensor);

/// `count` samples from the application, in place of files.
TRIGA_API triga_status triga_compile_options_set_calibration(triga_compile_options* options, size_t count,
                                                             triga_sample_callback read, void* user_data);

/// The same for the samples that the result is judged on. By default some of the others are held back.
TRIGA_API triga_status triga_compile_options_set_validation(triga_compile_options* options, size_t count,
                                                            triga_sample_callback read, void* user_data);

/// Writes how wrong one sample's `count` outputs are to `error`. Lower is better.
typedef const char* (*triga_measure_callback)(void* user_data, size_t count, const char* const* names,
                                              const triga_tensor* expected, const triga_tensor* actual, double* error);

/// Makes the mean of `measure` the error that "max_error" bounds and the report gives.
TRIGA_API triga_status triga_compile_options_set_measure(triga_compile_options* options, triga_measure_callback measure,
                                                         void* user_data);

typedef const char* (*triga_progress_callback)(void* user_data, const char* activity, size_t done, size_t total);

TRIGA_API triga_status triga_compile_options_set_progress(triga_compile_options* options,
                                                          triga_progress_callback progress, void* user_data);

/// Receives the report as JSON, once the model has been quantized to integers and written.
typedef const char* (*triga_report_callback)(void* user_data, const char* json);

TRIGA_API triga_status triga_compile_options_set_report(triga_compile_options* options, triga_report_callback report,
                                                        void* user_data);

#endif
