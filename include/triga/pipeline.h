// Throughput mode. A pipeline keeps several runs of a session under way, so that each device, and each of its cores,
// works on a different one. Results come in the order of submission.
//
// One thread uses a pipeline at a time, except that any thread may cancel it.
#ifndef TRIGA_PIPELINE_H
#define TRIGA_PIPELINE_H

#include "triga/session.h"

typedef struct triga_pipeline triga_pipeline;

/// `depth` is how many runs may be pending, up to 256, or 0 for enough to keep every device busy. Each has its own
/// working memory and its own instances of custom operators. A model with state of its own has a depth of 1.
TRIGA_API triga_status triga_pipeline_create(const triga_session* session, int depth, triga_pipeline** pipeline);
/// First cancels the pending runs, and waits for them to end.
TRIGA_API void triga_pipeline_destroy(triga_pipeline* pipeline);

TRIGA_API size_t triga_pipeline_depth(const triga_pipeline* pipeline);
/// How many runs have been submitted and not yet taken.
TRIGA_API size_t triga_pipeline_pending(const triga_pipeline* pipeline);

/// Starts a run on a copy of `inputs`, which has each of the model's in order. Fails, and starts nothing, if they do
/// not fit or as many runs are pending as the depth.
TRIGA_API triga_status triga_pipeline_submit(triga_pipeline* pipeline, const triga_tensor* inputs, size_t count);

/// Optional: waits up to `seconds` for the oldest pending run, and says whether it has ended.
TRIGA_API triga_status triga_pipeline_wait(triga_pipeline* pipeline, double seconds, bool* ended);

/// Waits for the oldest pending run, and returns its status. A run that failed is taken too, and spoils no other.
TRIGA_API triga_status triga_pipeline_take(triga_pipeline* pipeline);
/// Describes an output of the run that was last taken. Its data is valid until the next _submit or _take.
TRIGA_API triga_status triga_pipeline_output(const triga_pipeline* pipeline, size_t index, triga_tensor* tensor);

/// Has the pending runs that have not yet ended fail with TRIGA_CANCELLED. They must still be taken.
TRIGA_API void triga_pipeline_cancel(triga_pipeline* pipeline);

#endif
