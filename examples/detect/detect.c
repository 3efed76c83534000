// Finds objects in one NV12 frame, and prints their boxes in the frame's own pixels. docs/tutorial.md makes the
// package.
//
//   cc detect.c $(pkg-config --cflags --libs triga) -o detect
//   ./detect cards.triga frame.nv12 640 360 [DEVICE...]

#include <stdio.h>
#include <stdlib.h>
#include <triga/triga.h>

static void require(bool condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "error: %s\n", message);
  exit(EXIT_FAILURE);
}

static void check(triga_status status) { require(status == TRIGA_OK, triga_last_error()); }

static int64_t parse_side(const char* text) {
  char* end = NULL;
  const long side = strtol(text, &end, 10);
  require(*end == '\0' && side > 0 && side <= 16384 && side % 2 == 0, "WIDTH and HEIGHT must be even, up to 16384");
  return side;
}

/// Stands in for the camera. The caller frees the tensor's data.
static triga_tensor read_frame(const char* path, int64_t width, int64_t height) {
  const int64_t rows = height * 3 / 2;  // The luma plane, then half as many rows of U and V.
  triga_tensor frame = {.dtype = TRIGA_UINT8, .rank = 2, .shape = {rows, width}, .size = rows * width};
  frame.data = malloc(frame.size);
  FILE* file = fopen(path, "rb");
  require(frame.data && file && fread(frame.data, 1, frame.size, file) == frame.size && fgetc(file) == EOF,
          "the frame's file is missing, or is not NV12 of that size");
  fclose(file);
  return frame;
}

static triga_session* open_session(const char* path, char** devices, int device_count) {
  triga_options* options = NULL;
  check(triga_options_create(&options));
  for (int index = 0; index < device_count; ++index) check(triga_options_add_device(options, devices[index]));
  triga_session* session = NULL;
  check(triga_session_open(path, options, &session));
  triga_options_destroy(options);
  return session;
}

static triga_tensor float_output(const triga_session* session, const triga_request* request, const char* name) {
  size_t index = 0;
  triga_tensor output;
  check(triga_session_find_output(session, name, &index));
  check(triga_request_output(request, index, &output));
  require(output.dtype == TRIGA_FLOAT32, "the outputs must be float32");
  return output;
}

static void print_boxes(const triga_session* session, const triga_request* request) {
  const triga_tensor boxes = float_output(session, request, "boxes");
  const triga_tensor scores = float_output(session, request, "scores");
  require(boxes.size == 4 * scores.size, "there must be four numbers in 'boxes' for each in 'scores'");
  // A point of the frame lies at scale * point + offset in the model's picture. Each is an x and then a y.
  const float* scale = float_output(session, request, "image.mapping").data;
  const float* offset = scale + 2;

  for (size_t index = 0; index < scores.size / sizeof(float); ++index) {
    const float* box = (const float*)boxes.data + 4 * index;  // Left, top, right and bottom.
    printf("box");
    for (int side = 0; side < 4; ++side) printf(" %.0f", (box[side] - offset[side % 2]) / scale[side % 2]);
    printf(", score %.2f\n", ((const float*)scores.data)[index]);
  }
}

int main(int count, char** arguments) {
  require(count >= 5, "usage: detect PACKAGE FRAME.nv12 WIDTH HEIGHT [DEVICE...]");
  triga_session* session = open_session(arguments[1], arguments + 5, count - 5);
  triga_request* request = NULL;
  check(triga_request_create(session, &request));

  // With a camera, these four lines are the loop.
  const triga_tensor frame = read_frame(arguments[2], parse_side(arguments[3]), parse_side(arguments[4]));
  check(triga_request_set_input(request, 0, &frame));
  check(triga_request_run(request));
  print_boxes(session, request);

  triga_request_destroy(request);
  triga_session_close(session);
  free(frame.data);
  return EXIT_SUCCESS;
}
