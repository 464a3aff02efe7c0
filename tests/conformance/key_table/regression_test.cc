// Faults that other hash tables have had, with the right results, and invalid arguments.

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "tests/conformance/key_table/columns.h"
#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/specs/key_table.h"

namespace tamis::specs {
namespace {

using spans::KeyTable;
using spans::make_column;
using namespace std::string_literals;

// Runs `check` on every variant, with and without colliding hashes.
void check_table(const std::vector<tamis_type>& types, void (*check)(KeyTable&)) {
  harness::for_each_variant(kKeyTableSpec, [&] {
    for (const uint32_t cleared_bits : {0U, UINT32_MAX}) {
      KeyTable table = create_key_table(types, {.cleared_hash_bits = cleared_bits});
      check(table);
    }
  });
}

TEST(KeyTable, ColumnBoundariesAreKept) {
  check_table({TAMIS_BINARY, TAMIS_BINARY}, [](KeyTable& table) {
    const StringColumn first{"a", "ab", "abc", "", "a"};
    const StringColumn second{"bc", "c", "", "abc", "bc"};
    EXPECT_EQ(insert_columns(table, {first.get_array(), second.get_array()}),
              (GroupIds{0, 1, 2, 3, 0}));
  });
}

TEST(KeyTable, EmptyNullAndZeroBytesDiffer) {
  check_table({TAMIS_BINARY}, [](KeyTable& table) {
    const uint8_t validity = 0b1011101;
    const StringColumn strings{"", "", "a", "a\0"s, "\0"s, "under a null", ""};
    EXPECT_EQ(insert_columns(table, {strings.get_array({&validity, 0})}),
              (GroupIds{0, 1, 2, 3, 4, 1, 0}));
  });
}

// Strings of one byte have their offsets checked a vector at a time. Here the offsets descend
// within each vector of `lane_count`, and the first of each vector is correct.
TEST(KeyTable, FlagsWithDescendingOffsetsAreRejected) {
  constexpr int32_t kRowCount = 128;
  constexpr int32_t kFirstOffset = 16;
  const std::string bytes(kFirstOffset + kRowCount, 'A');
  harness::for_each_variant(kKeyTableSpec, [&] {
    for (const int32_t lane_count : {4, 8}) {
      KeyTable table = create_key_table({TAMIS_BINARY});
      std::vector<int32_t> offsets(kRowCount + 1, kFirstOffset);
      for (int32_t row = 0; row < kRowCount; ++row) offsets[row + 1] = offsets[row] + 1;
      const tamis_array column = make_column(offsets, bytes);
      for (int i = 0; i < 4; ++i) insert_columns(table, {column});
      ASSERT_GT(table.get_statistics().tuple_slot_count, 0U);

      // A step of the loop has 8 vectors of offsets, and starts from the last of the previous step.
      const int32_t step_length = 8 * lane_count;
      for (int32_t row = 0; row < kRowCount; ++row) {
        const int32_t index = row % step_length;
        offsets[row + 1] = offsets[row - index] + 1 + index - 2 * (index % lane_count);
      }
      GroupIds ids(kRowCount);
      const tamis_key_batch batch{&column, 1, kRowCount, {}, nullptr};
      EXPECT_EQ(tamis_key_table_insert(table.get(), &batch, ids.data(), nullptr), TAMIS_INVALID);
    }
  });
}

TEST(KeyTable, AHugeIntegerKeepsEarlierIds) {
  check_table({TAMIS_INT64}, [](KeyTable& table) {
    const int64_t small[] = {3, 1, 3, 2};
    EXPECT_EQ(insert_columns(table, {make_column(small)}), (GroupIds{0, 1, 0, 2}));
    EXPECT_EQ(table.get_statistics().mode, TAMIS_KEYS_DIRECT);
    const int64_t huge[] = {INT64_MIN, 2, INT64_MAX, 3, (int64_t{1} << 32) + 1};
    EXPECT_EQ(insert_columns(table, {make_column(huge)}), (GroupIds{3, 2, 4, 0, 5}));
    EXPECT_EQ(table.get_statistics().mode, TAMIS_KEYS_PACKED);
  });
}

TEST(KeyTable, ALongStringAndANewDictionaryKeepEarlierIds) {
  check_table({TAMIS_BINARY}, [](KeyTable& table) {
    EXPECT_EQ(insert_columns(table, {StringColumn{"x", "y"}.get_array()}), (GroupIds{0, 1}));
    const StringColumn longer{"z", std::string(100, 'x'), "y"};
    EXPECT_EQ(insert_columns(table, {longer.get_array()}), (GroupIds{2, 3, 1}));
    EXPECT_EQ(table.get_statistics().mode, TAMIS_KEYS_GENERAL);

    // Another dictionary at the same address, in which "unused" creates no group.
    StringColumn entries{"y", "unused", "x", "y"};
    const tamis_array dictionary = entries.get_array();
    const GroupIds indices{3, 2, 0};
    EXPECT_EQ(insert_columns(table, {make_dictionary_column(indices, dictionary)}),
              (GroupIds{1, 0, 1}));
    entries.bytes[0] = 'w';
    EXPECT_EQ(insert_columns(table, {make_dictionary_column(indices, dictionary)}),
              (GroupIds{1, 0, 4}));
  });
}

// Each dictionary is passed until the table has a copy of it, and then one of its parts changes.
TEST(KeyTable, ADictionaryThatChangesInPlaceIsNotMistakenForItsCopy) {
  std::string bytes = "a long string, number 0a long string, number 1";
  int32_t offsets[] = {0, 23, 46};
  int32_t views[] = {23, 0, 0, 0, 23, 0, 0, 23};
  for (int32_t* prefix : {&views[1], &views[5]}) std::memcpy(prefix, bytes.data(), 4);
  const void* buffer = bytes.data();
  const int64_t buffer_size = 46;
  int16_t numbers[] = {5, 6};
  uint8_t bits[] = {0x9F, 0x7F};
  tamis_array strings = make_column(offsets, bytes);
  tamis_array long_views{.type = TAMIS_BINARY_VIEW,
                         .length = 2,
                         .data = views,
                         .buffers = &buffer,
                         .buffer_sizes = &buffer_size,
                         .buffer_count = 1};
  tamis_array integers = make_column(numbers, {bits, 7});
  tamis_array booleans{.type = TAMIS_BOOLEAN, .length = 2, .data = bits, .bit_offset = 4};
  struct Change {
    const tamis_array& dictionary;
    void* byte;
    uint8_t flipped_bits;
    uint32_t new_id;  // Of entry 1.
  };
  for (const Change& change :
       std::initializer_list<Change>{{strings, &bytes[45], 1, 0},
                                     {strings, &offsets[2], 2, 2},
                                     {long_views, &bytes[45], 1, 0},
                                     {long_views, &views[7], 23, 0},
                                     {integers, &numbers[1], 3, 0},
                                     {integers, &bits[1], 1, 2},
                                     {booleans, &bits[0], 0x20, 0},
                                     {booleans, &booleans.bit_offset, 4, 0}}) {
    GroupIds indices(64);
    indices[1] = 1;
    for (const uint64_t column_count : {1, 2}) {
      KeyTable table = create_key_table(std::vector(column_count, change.dictionary.type));
      const std::vector columns(column_count, make_dictionary_column(indices, change.dictionary));
      for (int call = 0; call < 12; ++call) ASSERT_EQ(insert_columns(table, columns), indices);
      EXPECT_EQ(table.get_statistics().tuple_slot_count, column_count == 1 ? 0U : 9U);
      *static_cast<uint8_t*>(change.byte) ^= change.flipped_bits;
      EXPECT_EQ(insert_columns(table, columns)[1], change.new_id);
      *static_cast<uint8_t*>(change.byte) ^= change.flipped_bits;
    }
  }
}

// The failed call adds "b" as group 2, and must not leave that id in the tuple cache.
TEST(KeyTable, AFailedInsertionLeavesNoCachedIds) {
  const auto make_codes = [](std::string_view letters) {
    StringColumn codes;
    for (const char letter : letters) {
      for (int row = 0; row < 512; ++row) codes.append_string({letter});
    }
    return codes;
  };
  KeyTable table = create_key_table({TAMIS_BINARY}, {.max_group_count = 4});
  insert_columns(table, {make_codes("afafafaf").get_array()});
  ASSERT_EQ(table.get_statistics().tuple_slot_count, 7U);
  const StringColumn too_many = make_codes("bcd");
  GroupIds ids(3 * 512);
  ASSERT_EQ(table.insert(std::array{too_many.get_array()}, ids), TAMIS_OVERFLOW);
  ids = insert_columns(table, {make_codes("eba").get_array()});
  EXPECT_EQ(ids[512], 3U);
}

// With some of these seeds, a removed key has overflowed from the last bucket into the first.
TEST(KeyTable, AFailedInsertionIsRemovedAcrossTheEndOfTheIndex) {
  std::vector<int64_t> keys(25);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<int64_t>(i << 40 | i);
  GroupIds ids(keys.size());
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    KeyTable table = create_key_table({TAMIS_INT64}, {.seed = seed, .max_group_count = 24});
    ASSERT_EQ(table.insert(std::array{make_column(keys)}, ids), TAMIS_OVERFLOW);
    const std::vector last_keys{keys[23], keys[22]};
    ASSERT_EQ(insert_columns(table, {make_column(last_keys)}), (GroupIds{0, 1})) << "seed " << seed;
  }
}

// The low halves alone would fit a direct index.
TEST(KeyTable, WideKeysThatDifferInTheirHighHalfAreSeparate) {
  check_table({TAMIS_DECIMAL128}, [](KeyTable& table) {
    constexpr size_t kRowCount = 4096;
    std::vector<uint64_t> halves(2 * kRowCount);
    GroupIds expected(kRowCount);
    for (size_t row = 0; row < kRowCount; ++row) halves[2 * row] = expected[row] = row % 3;
    const tamis_array column{.type = TAMIS_DECIMAL128, .length = kRowCount, .data = halves.data()};
    EXPECT_EQ(insert_columns(table, {column}), expected);
    halves[2 * 100 + 1] = 1;
    expected[100] = 3;
    EXPECT_EQ(insert_columns(table, {column}), expected);
  });
}

TEST(KeyTable, ZerosAndNansAreOneKeyEach) {
  check_table({TAMIS_FLOAT64}, [](KeyTable& table) {
    const double values[] = {-0.0, -std::nan("7"), 0.0, NAN, INFINITY, -INFINITY, 5e-324};
    EXPECT_EQ(insert_columns(table, {make_column(values)}), (GroupIds{0, 1, 0, 1, 2, 3, 4}));
    uint64_t keys[2];
    tamis_key_output out{.type = TAMIS_FLOAT64, .data = keys};
    ASSERT_EQ(table.read_keys(0, 2, {&out, 1}), TAMIS_OK);
    EXPECT_EQ(keys[0], 0U);
    EXPECT_EQ(keys[1], 0x7FF8000000000000U);
  });
}

TEST(KeyTable, ANullMaskEntryDropsItsRow) {
  check_table({TAMIS_INT32}, [](KeyTable& table) {
    const int32_t values[] = {7, 8, 9};
    const uint8_t bits = 0b1110;
    const uint8_t validity = 0b110000;
    const tamis_array column = make_column(values);
    GroupIds ids(3);
    ASSERT_EQ(table.insert({&column, 1}, ids, {{&bits, 1}, {&validity, 3}}), TAMIS_OK);
    EXPECT_EQ(ids, (GroupIds{TAMIS_NO_GROUP, 0, 1}));
  });
}

TEST(KeyTable, OffsetsPassTwoToThe32) {
  const harness::GuardedBytes bytes(harness::k2To32 + 64);
  std::vector<int64_t> offsets;
  for (uint64_t i = 0; i <= 64; ++i) offsets.push_back(static_cast<int64_t>(harness::k2To32 + i));
  bytes[harness::k2To32 + 1] = 'a';
  tamis_array column = make_column(offsets, bytes);
  harness::for_each_variant(kKeyTableSpec, [&] {
    KeyTable table = create_key_table({TAMIS_BINARY});
    GroupIds expected(64);
    expected[1] = 1;
    EXPECT_EQ(insert_columns(table, {column}), expected);
  });

  offsets[0] = 0;
  GroupIds ids(64);
  tamis_error error;
  EXPECT_EQ(create_key_table({TAMIS_BINARY}).insert({&column, 1}, ids, {}, &error),
            TAMIS_UNSUPPORTED);
  EXPECT_STREQ(error.message,
               "columns[0]: the length of row 0 (4294967297) must be less than 2^32");
}

// Stored partitions depend on these values, so they must never change.
TEST(KeyTable, TheStableHashIsPinned) {
  const uint8_t validity = 0b11110;
  const StringColumn strings{"", "", "tamis", "sixteen bytes ..", std::string(40, 'k')};
  const int32_t integers[] = {0, 0, -1, 2, 3};
  const tamis_array columns[] = {strings.get_array({&validity, 0}), make_column(integers)};
  std::vector<uint64_t> hashes(5);
  tamis_key_batch batch{columns, 1, 5, {}, nullptr};
  ASSERT_EQ(tamis_hash_keys(&batch, hashes.data(), nullptr), TAMIS_OK);
  EXPECT_EQ(hashes,
            (std::vector<uint64_t>{0xC5EE0EF81800A6E4, 0x46D70BB47393A4A1, 0x4C728D398B39B94D,
                                   0x9C1A0A9765D8B5C8, 0x24AC5CB93ED0027A}));
  batch.column_count = 2;
  ASSERT_EQ(tamis_hash_keys(&batch, hashes.data(), nullptr), TAMIS_OK);
  EXPECT_EQ(hashes,
            (std::vector<uint64_t>{0xD01D9F02A9B5D168, 0xAB2492FFA9571F6E, 0x7358BE86E89C21B6,
                                   0xECA8D1D8B287B2E5, 0x5FABFC0719DA3AED}));
}

TEST(KeyTable, TakesTheMostColumns) {
  const StringColumn strings{"a", std::string(47, '\xFF'), "a", "b"};
  KeyTable table = create_key_table(std::vector<tamis_type>(TAMIS_MAX_KEY_COLUMNS, TAMIS_BINARY));
  EXPECT_EQ(insert_columns(table, std::vector(TAMIS_MAX_KEY_COLUMNS, strings.get_array())),
            (GroupIds{0, 1, 0, 2}));
}

using KeyTableArguments = harness::ArgumentTest;

TEST_F(KeyTableArguments, Create) {
  const std::vector<tamis_key_type> types(257, {TAMIS_INT8, 0});
  tamis_key_table* table = nullptr;
  const auto create = [&](const tamis_key_type* list, uint64_t count,
                          const tamis_key_table_options& options = {}) {
    return tamis_key_table_create(list, count, &options, &table, &error_);
  };
  expect_error(create(types.data(), 257), TAMIS_UNSUPPORTED, "column_count (257) exceeds");
  expect_error(create(nullptr, 1), TAMIS_INVALID, "types is NULL");
  for (const tamis_key_type type : {tamis_key_type{0, 0}, {TAMIS_BINARY_VIEW + 1, 0}})
    expect_error(create(&type, 1), TAMIS_INVALID, "types[0].type");
  expect_error(create(types.data(), 1, {.max_group_count = TAMIS_MAX_KEY_GROUPS + 1}),
               TAMIS_UNSUPPORTED, "options.max_group_count (2147483648) exceeds");
  KeyAllocator allocator{.first_failure = 0};
  tamis_allocator functions = allocator.get_allocator();
  expect_error(create(types.data(), 1, {.allocator = functions}), TAMIS_NO_MEMORY, "a key table");
  functions.deallocate = nullptr;
  expect_error(create(types.data(), 1, {.allocator = functions}), TAMIS_INVALID,
               "allocator.deallocate");
  EXPECT_EQ(table, nullptr);
  expect_error(tamis_key_table_create(nullptr, 0, nullptr, nullptr, &error_), TAMIS_INVALID,
               "table is NULL");
  EXPECT_EQ(tamis_key_table_get_statistics(nullptr).byte_count, 0U);
}

TEST_F(KeyTableArguments, InsertAndLookup) {
  const int32_t values[] = {5, 6, 5, 7};
  const tamis_array valid_column = make_column(values);
  KeyTable table = create_key_table({TAMIS_INT32}, {.max_group_count = 2});
  GroupIds ids(4);
  for (const auto function : {tamis_key_table_insert, tamis_key_table_lookup}) {
    tamis_array column = valid_column;
    tamis_key_batch batch{&column, 1, 4, {}, nullptr};
    const auto call = [&] { return function(table.get(), &batch, ids.data(), &error_); };
    expect_error(function(nullptr, &batch, ids.data(), &error_), TAMIS_INVALID, "table is NULL");
    expect_error(function(table.get(), nullptr, ids.data(), &error_), TAMIS_INVALID,
                 "batch is NULL");
    expect_error(function(table.get(), &batch, nullptr, &error_), TAMIS_INVALID, "ids is NULL");
    column.type = TAMIS_UINT32;
    expect_error(call(), TAMIS_INVALID, "columns[0] (TAMIS_UINT32) must equal");
    column.length = 3;
    expect_error(call(), TAMIS_INVALID, "columns[0].length (3) must equal batch.length (4)");
    column.data = nullptr;
    expect_error(call(), TAMIS_INVALID, "columns[0].data must not be NULL");
    batch.columns = nullptr;
    expect_error(call(), TAMIS_INVALID, "batch.columns is NULL");
    batch.column_count = 2;
    expect_error(call(), TAMIS_INVALID, "batch.column_count (2) must equal the table's (1)");
  }
  expect_error(table.insert({&valid_column, 1}, ids, {}, &error_), TAMIS_OVERFLOW,
               "max_group_count (2)", 3);
  const GroupIds indices{0, 0, 4, 0};
  const tamis_array encoded = make_dictionary_column(indices, valid_column);
  expect_error(table.insert({&encoded, 1}, ids, {}, &error_), TAMIS_OUT_OF_RANGE,
               "row 2 (4) must be non-negative and less than columns[0].dictionary->length (4)", 2);
  EXPECT_EQ(table.get_group_count(), 0U);

  const std::array offsets{0, 30, 20};
  const std::string text(40, 'x');
  const tamis_array entries = make_column(offsets, text);
  const GroupIds entry_indices{0, 0, 1, 0};
  const tamis_array strings = make_dictionary_column(entry_indices, entries);
  const tamis_key_batch string_batch{&strings, 1, 4, {}, nullptr};
  std::array<uint64_t, 4> hashes{};
  EXPECT_EQ(tamis_hash_keys(&string_batch, hashes.data(), nullptr), TAMIS_INVALID);
  table = create_key_table({TAMIS_BINARY});
  EXPECT_EQ(table.insert({&strings, 1}, ids), TAMIS_INVALID);

  const tamis_key_type wide{TAMIS_FIXED_BINARY, 3};
  const tamis_array narrow{.type = TAMIS_FIXED_BINARY, .width = 2, .length = 4, .data = values};
  ASSERT_EQ(table.create({&wide, 1}), TAMIS_OK);
  expect_error(table.insert({&narrow, 1}, ids, {}, &error_), TAMIS_INVALID, "columns[0] (2)");
  const tamis_key_batch batch{&narrow, 1, 4, {}, nullptr};
  expect_error(tamis_hash_keys(&batch, nullptr, &error_), TAMIS_INVALID, "hashes is NULL");
}

TEST_F(KeyTableArguments, MergeAndOutput) {
  KeyTable table = create_key_table({TAMIS_BINARY});
  const uint8_t validity = 0b01;
  insert_columns(table, {StringColumn{"key", ""}.get_array({&validity, 0})});
  GroupIds mapping(2);
  expect_error(table.merge(table, mapping, &error_), TAMIS_INVALID, "source must not be target");
  expect_error(table.merge({}, mapping, &error_), TAMIS_INVALID, "source is NULL");
  expect_error(KeyTable().merge(table, mapping, &error_), TAMIS_INVALID, "target is NULL");
  expect_error(create_key_table({}).merge(table, mapping, &error_), TAMIS_INVALID, "source (1)");
  expect_error(create_key_table({TAMIS_INT8}).merge(table, mapping, &error_), TAMIS_INVALID,
               "(a string type) must equal that of the table's column (TAMIS_INT8)");
  const KeyTable target = create_key_table({TAMIS_BINARY_VIEW});
  expect_error(tamis_key_table_merge(target.get(), table.get(), mapping.data(), 1, &error_),
               TAMIS_TOO_SMALL, "mapping_capacity (1)");
  expect_error(tamis_key_table_merge(target.get(), table.get(), nullptr, 2, &error_), TAMIS_INVALID,
               "mapping is NULL");

  tamis_key_output out{.type = TAMIS_INT8, .byte_capacity = 2};
  const auto emit = [&] { return table.emit(2, {&out, 1}, &error_); };
  expect_error(table.emit(3, {}, &error_), TAMIS_OUT_OF_RANGE, "group_count (3) from group 0");
  expect_error(table.read_keys(3, 0, {&out, 1}, &error_), TAMIS_OUT_OF_RANGE, "from group 3");
  expect_error(table.measure_keys(0, 2, {}, &error_), TAMIS_INVALID, "output_count (0)");
  expect_error(tamis_key_table_read_keys(table.get(), 0, 2, nullptr, 1, &error_), TAMIS_INVALID,
               "outputs is NULL");
  expect_error(KeyTable().emit(0, {}, &error_), TAMIS_INVALID, "table is NULL");
  expect_error(emit(), TAMIS_INVALID, "the type of outputs[0] (TAMIS_INT8)");
  out.type = -1;
  expect_error(emit(), TAMIS_INVALID, "the type of outputs[0] (-1)");
  out.type = TAMIS_BINARY;
  expect_error(emit(), TAMIS_INVALID, "outputs[0].data must not be NULL");
  out.data = out_;
  expect_error(emit(), TAMIS_INVALID, "outputs[0].bytes must not be NULL");
  out.bytes = out_ + 64;
  expect_error(emit(), TAMIS_TOO_SMALL,
               "byte_capacity (2) is less than the size of the strings (3)");
  out.byte_capacity = 3;
  expect_error(emit(), TAMIS_INVALID, "outputs[0].validity.data must not be NULL");
  EXPECT_EQ(table.get_group_count(), 2U);
}

// One string of 1 MiB is stored once, but is output for each of 2,048 groups.
TEST_F(KeyTableArguments, StringsOverflowTheirOffsets) {
  const StringColumn entries{std::string(1 << 20, 'a')};
  const tamis_array dictionary = entries.get_array();
  const GroupIds indices(2048);
  GroupIds numbers;
  for (uint32_t i = 0; i < 2048; ++i) numbers.push_back(i);
  KeyTable table = create_key_table({TAMIS_BINARY, TAMIS_UINT32});
  insert_columns(table, {make_dictionary_column(indices, dictionary), make_column(numbers)});
  tamis_key_output outputs[] = {{.type = TAMIS_LARGE_BINARY}, {.type = TAMIS_UINT32}};
  EXPECT_EQ(table.measure_keys(0, 2048, outputs), TAMIS_OK);
  EXPECT_EQ(outputs[0].byte_count, uint64_t{1} << 31);
  for (const tamis_type type : {TAMIS_BINARY, TAMIS_BINARY_VIEW}) {
    outputs[0].type = type;
    EXPECT_EQ(table.measure_keys(1, 2047, outputs), TAMIS_OK);
    expect_error(table.measure_keys(0, 2048, outputs, &error_), TAMIS_OVERFLOW, "2147483648 bytes");
  }
}

}  // namespace
}  // namespace tamis::specs
