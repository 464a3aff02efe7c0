#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/checked_call.h"
#include "tests/arrow/column.h"
#include "tests/arrow/properties.h"
#include "tests/arrow/seeds.h"

namespace tamis::arrow_test {
namespace {

using Texts = std::vector<std::string>;

TEST(RandomColumns, AreCoalescedAsRowByRow) { for_each_seed(400, check_random_coalescer); }

class Coalescer : public testing::Test {
 public:
  Coalescer() { call.schedule_failure(UINT32_MAX); }

  void create(uint64_t batch_row_count) {
    ASSERT_EQ(tamis_coalescer_create(batch_row_count, call.get_allocator(), &coalescer, nullptr),
              TAMIS_OK);
  }

  void push(tamis_column values) {
    ASSERT_EQ(tamis_coalescer_push(coalescer, values, {}, &call.error), TAMIS_OK)
        << call.error.message;
  }

  void expect_rejected(tamis_column values, tamis_status status, const std::string& message_part) {
    const uint64_t row_count = tamis_coalescer_get_row_count(coalescer);
    EXPECT_EQ(tamis_coalescer_push(coalescer, values, {}, &call.error), status);
    EXPECT_TRUE(std::string(call.error.message).contains(message_part)) << call.error.message;
    EXPECT_EQ(tamis_coalescer_get_row_count(coalescer), row_count);
  }

  // Flushes, and pops the first batch.
  tamis_column pop_batch() {
    tamis_coalescer_flush(coalescer);
    require(tamis_coalescer_pop(coalescer, call.out(), &call.error) == TAMIS_OK, "cannot pop");
    return call.out();
  }

  Texts get_dictionary_texts() const {
    return row_texts({call.schema.dictionary, call.array.dictionary});
  }

  // A dictionary of single letters.
  struct Letters : BorrowedColumn {
    Letters(const std::string& entries, std::vector<int8_t> rows, int64_t flags = 0)
        : BorrowedColumn("c", std::ssize(rows), {nullptr, rows.data()}),
          indices(std::move(rows)),
          letters(entries),
          dictionary("w:1", std::ssize(entries), {nullptr, letters.data()}) {
      schema.flags = flags;
      set_dictionary(dictionary);
    }

    std::vector<int8_t> indices;
    std::string letters;
    BorrowedColumn dictionary;
  };

  InputSource source{1};
  Call call{source, 0};
  tamis_coalescer* coalescer = nullptr;

 protected:
  void TearDown() override {
    tamis_coalescer_destroy(coalescer);
    if (call.array.release != nullptr) call.release();
  }
};

TEST_F(Coalescer, RejectsInvalidArguments) {
  for (const uint64_t batch_row_count : {uint64_t{0}, uint64_t{1} << 31}) {
    EXPECT_EQ(tamis_coalescer_create(batch_row_count, nullptr, &coalescer, &call.error),
              TAMIS_INVALID);
    EXPECT_EQ(call.error.message, "batch_row_count must be from 1 to 2147483647, got " +
                                      std::to_string(batch_row_count));
  }
  const tamis_allocator incomplete = {call.get_allocator()->allocate, nullptr, nullptr};
  EXPECT_EQ(tamis_coalescer_create(1, &incomplete, &coalescer, nullptr), TAMIS_INVALID);
  EXPECT_EQ(tamis_coalescer_create(1, nullptr, nullptr, nullptr), TAMIS_INVALID);
  Column values("i", cells<int32_t>({1}));
  EXPECT_EQ(tamis_coalescer_push(nullptr, values, {}, nullptr), TAMIS_INVALID);
  EXPECT_EQ(tamis_coalescer_pop(nullptr, call.out(), nullptr), TAMIS_INVALID);
  create(2);
  EXPECT_EQ(tamis_coalescer_push(coalescer, values, {&values.schema, nullptr}, nullptr),
            TAMIS_INVALID);
  push(values);
  EXPECT_EQ(tamis_coalescer_pop(coalescer, call.out(), &call.error), TAMIS_INVALID);
  EXPECT_STREQ(call.error.message,
               "no batch is complete: the coalescer has 1 rows, and batch_row_count is 2");
}

TEST_F(Coalescer, RequiresTheTypeOfTheFirstBatch) {
  create(10);
  Column field("c", cells<int8_t>({0}));
  field.schema.name = "price";
  BorrowedColumn batch("+s", 1, {nullptr}, {field});
  push(batch);
  BorrowedColumn wider_batch("+s", 1, {nullptr}, {field, field});
  expect_rejected(wider_batch, TAMIS_INVALID, "schema.n_children (2) must equal");
  field.schema.flags = 0;
  expect_rejected(batch, TAMIS_INVALID, "values: price: schema.flags (0)");
  field.schema.format = "C";
  expect_rejected(batch, TAMIS_INVALID,
                  "price: schema.format (\"C\") must equal that of the first");
  Letters encoded("a", {0}, ARROW_FLAG_NULLABLE);
  BorrowedColumn encoded_batch("+s", 1, {nullptr}, {static_cast<BorrowedColumn&>(encoded)});
  expect_rejected(encoded_batch, TAMIS_INVALID, "schema.dictionary must be NULL");
}

TEST_F(Coalescer, PushesAPreparedSelection) {
  create(3);
  BorrowedColumn values("c", 3, {nullptr, "abc"});
  const tamis_range ranges[] = {{2, 3}, {0, 3}};
  tamis_selection selection;
  tamis_selection_init_ranges(&selection, ranges, 2, 3, nullptr);
  ASSERT_EQ(tamis_coalescer_push_selection(coalescer, values, &selection, nullptr), TAMIS_OK);
  EXPECT_EQ(row_texts(pop_batch()), (Texts{"1:c", "1:a", "1:b"}));
  values.array.length = 2;
  EXPECT_EQ(tamis_coalescer_push_selection(coalescer, values, &selection, nullptr), TAMIS_INVALID);
}

TEST_F(Coalescer, AnInvalidRowInALaterOutputUndoesThePush) {
  create(3);
  int32_t offsets[] = {0, 1, 2, 3, 4};
  const uint8_t validity = 0b1110;
  BorrowedColumn strings("u", 1, {&validity, offsets, "abcd"});
  push(strings);
  strings.array.length = 4;
  strings.array.null_count = 1;
  offsets[3] = 9;
  expect_rejected(strings, TAMIS_INVALID, "values: row 2 has offsets 2 to 9");
  EXPECT_EQ(row_texts(pop_batch()), Texts{"1:a"});
  check_array(call.out(), false);
  EXPECT_EQ(std::string(static_cast<const char*>(call.array.buffers[2]), 64),
            'a' + std::string(63, '\0'));
}

TEST_F(Coalescer, AllocatesOnlyOnceForRowsOfAFixedWidth) {
  create(1000);
  Column values("l", Cells(10, cell(int64_t{7})));
  push(values);
  call.schedule_failure(0);
  for (int i = 1; i < 100; ++i) push(values);
  EXPECT_EQ(tamis_coalescer_get_batch_count(coalescer), 1U);
}

TEST_F(Coalescer, DoesNotReserveTheSizeOfOneLongStringForEveryRow) {
  constexpr int32_t kStringSize = 1 << 20;
  const tamis_allocator allocator{
      [](void*, size_t size) { return size > 5 * kStringSize ? nullptr : std::malloc(size); },
      [](void*, void* block, size_t) { std::free(block); }, nullptr};
  ASSERT_EQ(tamis_coalescer_create(4096, &allocator, &coalescer, nullptr), TAMIS_OK);
  const std::string text(kStringSize, 'x');
  const int32_t offsets[] = {0, kStringSize};
  push(BorrowedColumn("u", 1, {nullptr, offsets, text.data()}));
  EXPECT_EQ(tamis_coalescer_get_row_count(coalescer), 1U);
}

TEST_F(Coalescer, MergesTheEntriesThatRowsUse) {
  create(100);
  push(Letters("abcd", {2, 0, 2}));
  push(Letters("xcaa", {3, 0, 1, 2}));
  expect_rejected(Letters("yz", {0, 2}), TAMIS_INVALID, "values: dictionary: ");
  push(Letters("yc", {1, 0}));
  EXPECT_EQ(row_texts(pop_batch()),
            (Texts{"1:c", "1:a", "1:c", "1:a", "1:x", "1:c", "1:a", "1:c", "1:y"}));
  EXPECT_EQ(get_dictionary_texts(), (Texts{"1:c", "1:a", "1:x", "1:y"}));
}

TEST_F(Coalescer, MergesShortDictionariesWhole) {
  create(100);
  BorrowedColumn letters("w:1", 3, {nullptr, "aba"});
  Column encoded("i", cells<int32_t>({2, kNull, 0}));
  encoded.schema.dictionary = &letters.schema;
  encoded.array.dictionary = &letters.array;
  push(encoded);
  letters.buffers[1] = "cab";
  push(encoded);
  letters.array.length = 2;
  expect_rejected(encoded, TAMIS_INVALID, "values: dictionary: ");
  EXPECT_EQ(row_texts(pop_batch()), (Texts{"1:a", "null", "1:a", "1:b", "null", "1:c"}));
  EXPECT_EQ(get_dictionary_texts(), (Texts{"1:a", "1:b", "1:c"}));
}

TEST_F(Coalescer, KeepsTheSignOfAZeroInADictionary) {
  create(100);
  Column zeros("g", cells<double>({0.0, -0.0}));
  BorrowedColumn encoded("c", 2, {nullptr, "\0\1"});
  encoded.set_dictionary(zeros);
  push(encoded);
  EXPECT_EQ(row_texts(pop_batch()), row_texts(zeros));
}

TEST_F(Coalescer, RejectsMoreEntriesThanIndices) {
  create(1000);
  for (int entry = 0; entry < 128; ++entry) push(Letters({static_cast<char>(entry)}, {0, 0}));
  expect_rejected(Letters("\xFF", {0}), TAMIS_OVERFLOW, "dictionary.length (129) exceeds");
  push(Letters("a", {0}));
  tamis_coalescer_flush(coalescer);
  push(Letters("\xFF", {0}));
  EXPECT_EQ(pop_batch().array->dictionary->length, 128);
}

// No result depends on the seed, so this searches the allocated memory for the hash state.
TEST_F(Coalescer, DoesNotHashDictionariesWithTheDefaultSeed) {
  using Blocks = std::deque<std::vector<uint64_t>>;
  Blocks blocks;
  const tamis_allocator allocator{
      [](void* context, size_t size) -> void* {
        return static_cast<Blocks*>(context)->emplace_back(size / 8 + 1).data();
      },
      [](void*, void*, size_t) {}, &blocks};
  const auto has_default_state = [&] {
    constexpr uint64_t kStateOfSeedZero = 0x3257B2A84388B010;
    return std::ranges::any_of(blocks, [&](const std::vector<uint64_t>& block) {
      return std::ranges::count(block, kStateOfSeedZero) != 0;
    });
  };
  ASSERT_EQ(tamis_coalescer_create(100, &allocator, &coalescer, nullptr), TAMIS_OK);
  push(Letters("abc", {2, 0}));
  EXPECT_FALSE(has_default_state());
  tamis_coalescer_destroy(coalescer);
  coalescer = nullptr;

  // The search does find a table that has the default seed.
  const tamis_key_type type = {TAMIS_INT64, 0};
  const tamis_key_table_options options = {allocator, 0, 0, 0};
  tamis_key_table* table = nullptr;
  ASSERT_EQ(tamis_key_table_create(&type, 1, &options, &table, nullptr), TAMIS_OK);
  EXPECT_TRUE(has_default_state());
  tamis_key_table_destroy(table);
}

TEST_F(Coalescer, KeepsTheOrderOfAnOrderedDictionary) {
  constexpr int64_t kOrdered = ARROW_FLAG_DICTIONARY_ORDERED;
  create(100);
  push(Letters("sml", {2, 0}, kOrdered));
  push(Letters("mlx", {2}, kOrdered));
  expect_rejected(Letters("stm", {0}, kOrdered), TAMIS_UNSUPPORTED,
                  "entry 2 of an ordered dictionary must not precede entry 1");
  EXPECT_EQ(row_texts(pop_batch()), (Texts{"1:l", "1:s", "1:x"}));
  EXPECT_EQ(get_dictionary_texts(), (Texts{"1:s", "1:m", "1:l", "1:x"}));
}

TEST_F(Coalescer, AnOrderedDictionarySurvivesEachFailedAllocation) {
  constexpr int64_t kOrdered = ARROW_FLAG_DICTIONARY_ORDERED;
  std::string entries(120, 0);
  std::iota(entries.begin(), entries.end(), 1);
  uint64_t failure_index = 0;
  for (bool has_failed = true; has_failed; ++failure_index) {
    create(100);
    push(Letters(entries.substr(0, 2), {1}, kOrdered));
    call.schedule_failure(failure_index);
    Letters batch(entries, {96}, kOrdered);
    EXPECT_EQ(retry([&] { return tamis_coalescer_push(coalescer, batch, {}, nullptr); }), TAMIS_OK);
    has_failed = call.has_failed();
    call.schedule_failure(UINT32_MAX);
    EXPECT_EQ(row_texts(pop_batch()), (Texts{"1:\2", "1:a"}));
    tamis_coalescer_destroy(std::exchange(coalescer, nullptr));
    call.release();
  }
  EXPECT_GT(failure_index, 2U);
}

TEST_F(Coalescer, RejectsListViewsThatOverflow) {
  create(100);
  const int32_t offsets[] = {0, 0};
  const int32_t sizes[] = {INT32_MAX, INT32_MAX};
  BorrowedColumn items("n", INT32_MAX, {});
  BorrowedColumn list_views("+vl", 2, {nullptr, offsets, sizes}, {items});
  push(list_views);
  expect_rejected(list_views, TAMIS_OVERFLOW, "offsets exceed the maximum of TAMIS_INT32");
}

TEST_F(Coalescer, RejectsOffsetsAndRunEndsThatOverflow) {
  create(40000);
  const int32_t offsets[] = {0, INT32_MAX};
  BorrowedColumn nulls("n", INT32_MAX, {});
  BorrowedColumn lists("+l", 1, {nullptr, offsets}, {nulls});
  push(lists);
  expect_rejected(lists, TAMIS_OVERFLOW, "offsets exceed the maximum of TAMIS_INT32");
  tamis_coalescer_destroy(coalescer);

  create(40000);
  Column ends("s", cells<int16_t>({20000}));
  BorrowedColumn runs("+r", 20000, {}, {ends, ends});
  push(runs);
  expect_rejected(runs, TAMIS_OVERFLOW, "run ends exceed the maximum of TAMIS_INT16");
}

}  // namespace
}  // namespace tamis::arrow_test
