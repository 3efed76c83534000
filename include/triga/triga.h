// Triga's C API. Include this header; each of those below documents one topic.
//
//   triga_session* session;
//   triga_request* request;
//   triga_tensor input = {TRIGA_FLOAT32, 4, {1, 3, 224, 224}, pixels, sizeof pixels}, output;
//   if (triga_session_open("model.onnx", NULL, &session) || triga_request_create(session, &request) ||
//       triga_request_set_input(request, 0, &input) || triga_request_run(request) ||
//       triga_request_output(request, 0, &output)) {
//     fprintf(stderr, "%s\n", triga_last_error());
//   }
#ifndef TRIGA_TRIGA_H
#define TRIGA_TRIGA_H

#include "triga/buffer.h"
#include "triga/compile.h"
#include "triga/core.h"
#include "triga/custom_op.h"
#include "triga/devices.h"
#include "triga/matmul.h"
#include "triga/options.h"
#include "triga/pipeline.h"
#include "triga/quantize.h"
#include "triga/request.h"
#include "triga/session.h"
#include "triga/support.h"
#include "triga/tune.h"

#endif
