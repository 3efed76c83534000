// Runs a classifier on one file of raw float32 values and prints the best class:
//
//   cc classify.c $(pkg-config --cflags --libs triga) -o classify
//   ./classify model.triga picture.raw

#include <stdio.h>
#include <stdlib.h>
#include <triga/triga.h>

static void fail(const char* message) {
  fprintf(stderr, "error: %s\n", message);
  exit(EXIT_FAILURE);
}

static void check(triga_status status) {
  if (status != TRIGA_OK) fail(triga_last_error());
}

/// The caller frees the tensor's data.
static triga_tensor read_input(const char* path, const triga_tensor_info* info) {
  triga_tensor tensor = {.dtype = TRIGA_FLOAT32, .rank = info->rank, .size = sizeof(float)};
  for (int axis = 0; axis < info->rank; ++axis) {
    tensor.shape[axis] = info->shape[axis] < 0 ? 1 : info->shape[axis];
    tensor.size *= tensor.shape[axis];
  }
  tensor.data = malloc(tensor.size);
  FILE* file = fopen(path, "rb");
  if (!tensor.data || !file || fread(tensor.data, 1, tensor.size, file) != tensor.size || fgetc(file) != EOF) {
    fail("the input file is missing, or is not the size of the model's input");
  }
  fclose(file);
  return tensor;
}

static void print_best_class(const triga_session* session, const triga_tensor* output) {
  if (output->dtype != TRIGA_FLOAT32 || output->size == 0) fail("the model's output is not float32 scores");
  const float* scores = output->data;
  size_t best = 0;
  for (size_t index = 1; index < output->size / sizeof(float); ++index) {
    if (scores[index] > scores[best]) best = index;
  }
  const char* label = triga_session_label(session, best);
  printf("class %zu, score %.3f %s\n", best, scores[best], label ? label : "");
}

int main(int count, char** arguments) {
  if (count != 3) fail("usage: classify MODEL INPUT.raw");
  triga_session* session = NULL;
  check(triga_session_open(arguments[1], NULL, &session));
  if (triga_session_input_count(session) != 1) fail("the model must have one input");
  triga_request* request = NULL;
  check(triga_request_create(session, &request));

  const triga_tensor input = read_input(arguments[2], triga_session_input(session, 0));
  check(triga_request_set_input(request, 0, &input));
  check(triga_request_run(request));
  triga_tensor output;
  check(triga_request_output(request, 0, &output));
  print_best_class(session, &output);

  triga_request_destroy(request);
  triga_session_close(session);
  free(input.data);
  return EXIT_SUCCESS;
}
