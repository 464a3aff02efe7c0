/* A C99 user of tamis. Its inputs are long enough to reach the vector loops. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tamis.h"

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  printf("consumer.c:%d: failed: %s\n", line, condition);
  exit(EXIT_FAILURE);
}

enum { kRows = 10000, kGroups = 4 };

static int64_t row_numbers[kRows];
static uint8_t even_bytes[kRows / 8];
static uint8_t low_bytes[kRows / 8];
static const tamis_bits kEven = {even_bytes, 0}; /* rows 0, 2, 4, ... */
static const tamis_bits kLow = {low_bytes, 0};   /* the first four rows of every eight */

static void check_count(void) {
  CHECK(tamis_count(kEven, kRows) == kRows / 2);
  CHECK(tamis_count_and(kEven, kLow, kRows) == kRows / 4);
}

static void check_compress(void) {
  CHECK(tamis_compress_word(0xABCD, 0xF0F0) == 0xAC);

  const tamis_mask mask = {kEven, {NULL, 0}};
  uint64_t kept = 0;
  static uint8_t bytes[kRows / 16];
  const tamis_mutable_bits bits = {bytes, 0};
  CHECK(tamis_compress_bits(kLow, mask, kRows, bits, kRows / 2, &kept, NULL) == TAMIS_OK);
  CHECK(kept == kRows / 2);
  for (int i = 0; i < kRows / 16; ++i) CHECK(bytes[i] == 0x33);

  static int64_t values[kRows / 2];
  CHECK(tamis_compress_values(row_numbers, 8, mask, kRows, values, kept, NULL, NULL) == TAMIS_OK);
  for (int i = 0; i < kRows / 2; ++i) CHECK(values[i] == 2 * i);
}

static void check_grouped_sum(void) {
  static uint32_t ids[kRows];
  int64_t expected[kGroups] = {0};
  for (int i = 0; i < kRows; ++i) {
    ids[i] = i % kGroups;
    if (i % 8 < 4) expected[ids[i]] += i;
  }

  const tamis_values column = {TAMIS_INT64, row_numbers, kLow};
  const tamis_groups groups = tamis_by_ids(TAMIS_UINT32, ids);
  int64_t sums[kGroups];
  const tamis_sum_output out = {.sums = sums, .capacity = kGroups};
  const uint64_t size = tamis_sum_size(TAMIS_INT64, 0, kGroups);
  void* scratch = malloc(size);
  tamis_error error;
  CHECK(tamis_grouped_sum(column, kRows, &groups, kGroups, 0, scratch, size, &out, &error) ==
        TAMIS_OK);
  CHECK(memcmp(sums, expected, sizeof sums) == 0);

  ids[9000] = kGroups;
  CHECK(tamis_grouped_sum(column, kRows, &groups, kGroups, 0, scratch, size, &out, &error) ==
        TAMIS_OUT_OF_RANGE);
  CHECK(error.index == 9000);
  free(scratch);
}

/* These go wrong if the compiler was allowed to reorder sums, or to forget the sign of zero. */
static void check_float_sum(void) {
  static double values[kRows];
  static uint8_t ids[kRows];
  for (int i = 0; i < kRows; ++i) {
    ids[i] = i >= 8;
    values[i] = -0.0;
  }
  const double lanes[8] = {0x1p60, 1, 2, 4, -0x1p60, 8, 16, 32}; /* 0 and 4 are added first */
  memcpy(values, lanes, sizeof lanes);

  const tamis_values column = {TAMIS_FLOAT64, values, {NULL, 0}};
  const tamis_groups groups = tamis_by_ids(TAMIS_UINT8, ids);
  double sums[2];
  const tamis_sum_output out = {.sums = sums, .capacity = 2};
  const uint64_t size = tamis_sum_size(TAMIS_FLOAT64, 0, 2);
  void* scratch = malloc(size);
  CHECK(tamis_grouped_sum(column, kRows, &groups, 2, 0, scratch, size, &out, NULL) == TAMIS_OK);
  free(scratch);
  uint64_t zero_bits = 0;
  memcpy(&zero_bits, &sums[1], sizeof zero_bits);
  CHECK(sums[0] == 63 && zero_bits == UINT64_C(1) << 63);
}

/* This goes wrong if the compiler was allowed to assume that no value is a NaN. */
static void check_exact_sum_of_nan(void) {
  const uint64_t nan_bits = UINT64_C(0x7FF8) << 48;
  double values[] = {1, 0, 2};
  memcpy(&values[1], &nan_bits, sizeof nan_bits);

  const tamis_values column = {TAMIS_FLOAT64, values, {NULL, 0}};
  const tamis_groups groups = tamis_ungrouped();
  uint64_t sum_bits = 0;
  const tamis_sum_output out = {.sums = &sum_bits, .capacity = 1};
  const uint64_t size = tamis_sum_size(TAMIS_FLOAT64, TAMIS_SUM_EXACT, 1);
  void* scratch = malloc(size);
  CHECK(tamis_grouped_sum(column, 3, &groups, 1, TAMIS_SUM_EXACT, scratch, size, &out, NULL) ==
        TAMIS_OK);
  free(scratch);
  CHECK((sum_bits & nan_bits) == nan_bits);
}

static void release_schema(struct ArrowSchema* schema) { schema->release = NULL; }
static void release_array(struct ArrowArray* array) { array->release = NULL; }

static void check_arrow(void) {
  const void* value_buffers[] = {NULL, row_numbers};
  const void* mask_buffers[] = {NULL, even_bytes};
  struct ArrowSchema value_schema = {.format = "l", .release = release_schema};
  struct ArrowSchema mask_schema = {.format = "b", .release = release_schema};
  struct ArrowArray values = {
      .length = kRows, .n_buffers = 2, .buffers = value_buffers, .release = release_array};
  struct ArrowArray mask = values;
  mask.buffers = mask_buffers;

  struct ArrowSchema schema;
  struct ArrowArray kept;
  CHECK(tamis_arrow_filter((tamis_column){&value_schema, &values},
                           (tamis_column){&mask_schema, &mask}, NULL,
                           (tamis_column){&schema, &kept}, NULL) == TAMIS_OK);
  CHECK(kept.length == kRows / 2 && ((const int64_t*)kept.buffers[1])[1000] == 2000);
  kept.release(&kept);
  schema.release(&schema);
}

/* Returns whether dispatch counted with the portable variant. */
static int check_kernels(void) {
  char choice[256];
  tamis_describe(choice, sizeof choice);
  puts(choice);
  check_count();
  check_compress();
  check_grouped_sum();
  check_float_sum();
  check_exact_sum_of_nan();
  check_arrow();
  return strstr(choice, "count=portable") != NULL;
}

int main(void) {
  for (int i = 0; i < kRows; ++i) row_numbers[i] = i;
  memset(even_bytes, 0x55, sizeof even_bytes);
  memset(low_bytes, 0x0F, sizeof low_bytes);

#if defined(__x86_64__) || defined(__aarch64__)
  CHECK(!check_kernels()); /* A build with no target flags still has the tuned variants. */
#endif
  CHECK(tamis_disable("all", NULL) == TAMIS_OK);
  CHECK(check_kernels());
  return EXIT_SUCCESS;
}
