// Systematic sweeps, compared with the reference, and what the spec's generator must reach.

#include <gtest/gtest.h>

#include <array>
#include <set>

#include "tests/harness/driver.h"
#include "tests/specs/key_table.h"

namespace tamis::specs {
namespace {

using harness::enumerate_cases;
using harness::InputSource;

// Each of the 5^4 sequences of the values, split into two batches at each row.
void check_every_sequence(tamis_key_type type, const KeyValues& values) {
  enumerate_cases(625 * 5, 100, [&](InputSource& source, uint64_t i) {
    KeyValues batches[2];
    uint64_t digits = i / 5;
    for (uint64_t row = 0; row < 4; ++row, digits /= 5)
      batches[row < i % 5 ? 0 : 1].push_back(values[digits % 5]);
    KeyScript script(source, {type}, {.dictionary_period = 4});
    for (const KeyValues& batch : batches) {
      script.add_insert({batch.size(), {batch}});
      script.add_lookup({values.size(), {values}});
    }
    script.add_emit(1);
    script.add_insert({values.size(), {values}});
    script.run();
  });
}

TEST(KeyTable, EveryShortSequenceOfExtremeIntegers) {
  check_every_sequence({TAMIS_INT64, 0},
                       {std::nullopt, encode_integer(0, 8), encode_integer(-1, 8),
                        encode_integer(INT64_MIN, 8), encode_integer(INT64_MAX, 8)});
}

TEST(KeyTable, EveryShortSequenceOfSimilarStrings) {
  check_every_sequence({TAMIS_BINARY, 0}, {std::nullopt, "", std::string(1, '\0'),
                                           std::string(47, '\0'), std::string(48, '\0')});
}

TEST(KeyTable, EveryByteAfterEachExtremeByte) {
  constexpr uint8_t kExtremes[] = {0, 1, 127, 128, 255};
  enumerate_cases(5 * 512, 50, [&](InputSource& source, uint64_t i) {
    const KeyValues pair{encode_integer(kExtremes[i / 512], 1), encode_integer(i, 1)};
    KeyScript script(source, {{i % 512 < 256 ? TAMIS_INT8 : TAMIS_UINT8, 0}}, {});
    for (const KeyValue& value : pair) {
      script.add_insert({1, {{value}}});
      script.add_lookup({2, {pair}});
    }
    script.run();
  });
}

TEST(KeyTable, EveryFloat16) {
  enumerate_cases(64, 32, [](InputSource& source, uint64_t i) {
    KeyValues values;
    for (uint64_t bits = 512 * i; bits < 512 * (i + 1); ++bits)
      values.insert(values.end(), {encode_integer(bits, 2), encode_integer(bits | 0x8000, 2)});
    KeyScript script(source, {{TAMIS_FLOAT16, 0}}, {.dictionary_period = 8});
    script.add_insert({values.size(), {values}});
    script.run();
  });
}

// The values differ from the first in one byte each, and are inserted twice so that both passes of
// a probe compare them.
TEST(KeyTable, EveryByteOfEveryLengthTellsKeysApart) {
  enumerate_cases(70 * 8, 40, [](InputSource& source, uint64_t i) {
    const auto length = static_cast<uint32_t>(i / 8);
    KeyValues values(17, std::string(length, 'a'));
    for (uint64_t position = 0; position < length; ++position)
      (*values.emplace_back(values[0]))[position] = '\xE1';
    KeyScript script(source, {{i % 4 == 0 ? TAMIS_FIXED_BINARY : TAMIS_BINARY, length}},
                     {.options = {.cleared_hash_bits = i % 8 < 4 ? 0 : UINT32_MAX}});
    script.add_insert({values.size(), {values}});
    script.add_insert({values.size(), {values}});
    script.add_hash({values.size(), {values}});
    ASSERT_EQ(script.get_keys().size(), length + 1);
    script.run();
  });
}

// Strings of one length are hashed without their offsets, so each row in turn has another length.
TEST(KeyTable, EveryOffsetIsCheckedByTheHash) {
  constexpr uint64_t kRowCount = 37;
  enumerate_cases(18 * kRowCount * 2, 41, [](InputSource& source, uint64_t i) {
    const uint64_t length = i / 2 / kRowCount;
    KeyValues values;
    for (uint64_t row = 0; row < kRowCount; ++row)
      values.emplace_back(
          encode_integer(reference::Int128{source.generate_word()} << 56 | row, length));
    KeyScript script(source, {{TAMIS_BINARY, 0}}, {.dictionary_period = i % 2});
    script.add_hash({kRowCount, {values}});
    *values[i / 2 % kRowCount] += 'x';
    script.add_hash({kRowCount, {values}});
    script.run();
  });
}

// The cache is built for codes in which two bytes vary. It must then tell from them each string
// that has one byte just outside its range, or another length.
TEST(KeyTable, EveryByteOfEveryCodeIsChecked) {
  enumerate_cases(15 * 15 * 4, 45, [](InputSource& source, uint64_t i) {
    const uint64_t length = 1 + i / 60;
    const uint64_t position = i / 4 % 15;
    if (position >= length) return;
    std::string code(length, static_cast<char>(source.pick_value({1, 'b' + 0, 126, 252})));
    const char first = code[0];
    KeyValues values;
    for (uint64_t row = 0; row < 96; ++row) {
      code[(position + 1 + i % 4) % length] = static_cast<char>(first + row % 2);
      code[position] = static_cast<char>(first + row % 3);
      values.emplace_back(code);
    }
    KeyScript script(source, {{TAMIS_BINARY, 0}}, {});
    script.add_insert({values.size(), {values}}, 3);
    values.resize(6);
    for (uint64_t byte = 0; byte < length; ++byte) {
      for (const int difference : {-1, 1, 2, 3, 128})
        (*values.emplace_back(values[0]))[byte] = static_cast<char>(first + difference);
    }
    if (i % 2 == 0) values.insert(values.end(), {std::nullopt, code + '\0', code.substr(1)});
    values.resize(values.size() + 32, code);
    script.add_lookup({values.size(), {values}});
    script.add_insert({values.size(), {values}}, 2);
    EXPECT_GT(script.run()[2].tuple_slot_count, 0U);
  });
}

// Flags are codes of one byte. The cache is built for three of each column. It must then tell from
// them one string in each row: inside the range, outside it, of another length, null or corrupt.
TEST(KeyTable, EveryRowOfFlagsIsChecked) {
  constexpr uint64_t kRowCount = 128;
  enumerate_cases(kRowCount * 8, 61, [](InputSource& source, uint64_t i) {
    const uint64_t row = i / 8;
    const int first = source.pick_value({0, 'A' + 0, 126, 251});
    const auto make_flag = [&](uint64_t digit) { return encode_integer(first + digit, 1); };
    KeyRows rows{kRowCount, std::vector<KeyValues>(source.generate_between(1, 3))};
    for (KeyValues& values : rows.columns) {
      for (uint64_t r = 0; r < kRowCount; ++r)
        values.emplace_back(make_flag(2 * source.generate_index(3)));
    }
    KeyScript script(source, {rows.columns.size(), {TAMIS_BINARY, 0}}, {});
    script.add_insert(rows, 4);
    if (source.generate_one_in(4)) script.add_emit(1);

    const KeyValue others[] = {make_flag(1), make_flag(5), make_flag(255), make_flag(0) + '\0',
                               "",           std::nullopt, make_flag(0),   make_flag(0)};
    KeyValues& values = rows.columns[source.generate_index(rows.columns.size())];
    values[row] = others[i % 8];
    // Then only one offset differs from those of flags.
    if (i % 8 == 3) values[row ^ 1] = "";
    rows.is_corrupt = i % 8 == 6;
    rows.is_masked = source.generate_one_in(2);
    script.add_lookup(rows);
    script.add_insert(rows, 2);
    EXPECT_GT(script.run()[3].tuple_slot_count, 0U);
  });
}

// Byte shuffles search an index of up to 256 slots and 128 ids. Each key is looked up, with those
// just outside the range.
TEST(KeyTable, EverySlotOfASmallIndexIsFound) {
  enumerate_cases(260 * 2, 37, [](InputSource& source, uint64_t i) {
    const uint64_t range = 1 + i / 2;
    const uint64_t key_count = std::min<uint64_t>(range, source.pick_value({2, 127, 128, 129}));
    KeyValues keys;
    for (uint64_t k = 0; k < key_count; ++k)
      keys.emplace_back(encode_integer(k * (range - 1) / std::max<uint64_t>(key_count - 1, 1), 4));
    KeyValues all_keys;
    for (int64_t key = -2; key < 318; ++key) all_keys.emplace_back(encode_integer(key, 4));
    if (source.generate_one_in(2)) keys[0] = all_keys[0] = std::nullopt;
    while (keys.size() % 64 != 0) keys.push_back(keys[keys.size() - key_count]);

    KeyScript script(source, {{TAMIS_INT32, 0}}, {.dictionary_period = i % 2});
    script.add_insert({keys.size(), {keys}}, 3);
    if (source.generate_one_in(2)) script.add_emit(1);
    for (const KeyValue& key : {all_keys[range + 2], all_keys[1]}) {
      keys.back() = key;
      script.add_lookup({keys.size(), {keys}});
    }
    script.add_lookup({all_keys.size(), {all_keys}});
    script.run();
  });
}

// Repeats `keys` over more than a block, so that the key cache both adds and finds them.
KeyRows repeat_keys(const KeyValues& keys, uint64_t row_count) {
  KeyValues values(row_count);
  for (uint64_t row = 0; row < row_count; ++row) values[row] = keys[row % keys.size()];
  return {row_count, {values}};
}

// The key cache hashes only 8 bytes from each end, and compares a multiple of 32.
TEST(KeyTable, TheKeyCacheComparesEveryByteAndTheSize) {
  constexpr uint64_t kSizes[] = {1, 7, 8, 9, 17, 32, 33, 96, 128, 129};
  const std::string long_key(24, 'a');  // Shorter strings alone do not use the cache.
  enumerate_cases(std::size(kSizes) * 129, 129, [&](InputSource& source, uint64_t i) {
    const uint64_t size = kSizes[i % std::size(kSizes)];
    const uint64_t position = i / std::size(kSizes);
    if (position >= size) return;
    KeyValues keys{std::string(size, '\0'), std::string(size, '\0'), std::string(size - 1, '\0')};
    (*keys[1])[position] = '\x80';
    KeyScript script(source, {{TAMIS_BINARY, 0}}, {});
    script.add_insert(repeat_keys({long_key, keys[0]}, 256));
    script.add_insert(repeat_keys(keys, 600));
    script.run();
  });
}

// It holds 255 keys, or 16 KiB of strings.
TEST(KeyTable, TheKeyCacheSurvivesNullsEmitsFailuresAndItsCapacity) {
  enumerate_cases(3 * 4 * 8, 7, [](InputSource& source, uint64_t i) {
    const uint64_t size = std::array<uint64_t, 3>{8, 30, 100}[i % 3];
    const uint64_t key_count = std::array<uint64_t, 4>{40, 170, 255, 256}[i / 3 % 4];
    KeyValues keys;
    for (uint64_t key = 0; key < key_count; ++key)
      keys.emplace_back(encode_integer(key << 40 | key, 8) + std::string(size - 8, 'a'));
    KeyScript script(source, {{size == 8 ? TAMIS_INT64 : TAMIS_BINARY, 0}},
                     {.injects_failures = source.generate_one_in(4)});
    script.add_insert(repeat_keys({keys.begin() + 20, keys.end()}, 300));
    if (source.generate_one_in(2)) script.add_emit(1);
    if (source.generate_one_in(2)) keys.insert(keys.begin() + 10, std::nullopt);
    KeyRows rows = repeat_keys(keys, 1100);
    rows.is_masked = source.generate_one_in(2);
    rows.is_corrupt = source.generate_one_in(4);
    script.add_insert(rows);
    script.add_insert(repeat_keys(keys, 301));
    script.run();
  });
}

// The tuple cache takes the first block of small dictionaries, and maps only the first row of a
// key.
TEST(KeyTable, TheFirstBlockOfSmallDictionaries) {
  enumerate_cases(40, 10, [](InputSource& source, uint64_t i) {
    KeyRows rows{600, {{}, {}}, source.generate_one_in(2), source.generate_one_in(4)};
    harness::Random random = source.make_random();
    for (KeyValues& values : rows.columns) {
      for (uint64_t row = 0; row < rows.row_count; ++row) {
        const uint64_t value = random.generate_index(2 + i % 10);
        values.push_back(value == 0 ? KeyValue{} : encode_integer(value, 4));
      }
    }
    KeyScript script(source, {{TAMIS_BINARY, 0}, {TAMIS_INT32, 0}}, {.dictionary_period = 1});
    script.add_insert(rows);
    script.run();
  });
}

// Up to 131,220 groups, which takes each store through each kind of growth step.
TEST(KeyTable, EveryGrowthStepSurvivesFailedAllocations) {
  if (harness::is_sampling()) GTEST_SKIP() << "too slow under emulation";
  enumerate_cases(3, 1, [](InputSource& source, uint64_t mode) {
    KeyScript script(source, {{TAMIS_INT64, 0}},
                     {.dictionary_period = mode == 2 ? 1U : 0U, .injects_failures = true});
    for (uint64_t count = 10; count < 100'000; count *= 3) {
      KeyValues values;
      for (uint64_t i = count / 4; i < count * 2; ++i)
        values.emplace_back(encode_integer(mode == 0 ? i : i * 0x9E3779B97F4A7C15, 8));
      script.add_insert({values.size(), {values}});
    }
    constexpr tamis_key_mode kModes[] = {TAMIS_KEYS_DIRECT, TAMIS_KEYS_PACKED, TAMIS_KEYS_GENERAL};
    EXPECT_EQ(script.run().back().mode, kModes[mode]);
  });
}

TEST(KeyTable, TheSpecReachesEveryChangeOfMode) {
  if (harness::is_sampling()) GTEST_SKIP() << "it is the same on every CPU";
  std::set<std::pair<tamis_key_mode, tamis_key_mode>> changes;
  std::set<uint32_t> word_counts;
  bool interns_in_mid_stream = false;
  // Whether a column was interned, and whether there was a tuple cache before and after its size
  // changed.
  std::set<std::array<bool, 3>> cache_changes;
  std::set<bool> emits_with_cache;  // Whether a column was interned.
  for (uint64_t seed = 0; seed < 600; ++seed) {
    InputSource source(seed);
    const std::vector statistics = generate_key_script(source).run();
    for (uint64_t step = 1; step < statistics.size(); ++step) {
      const tamis_key_table_statistics& before = statistics[step - 1];
      const tamis_key_table_statistics& after = statistics[step];
      const bool is_interned = before.interned_column_count != 0;
      if (after.group_count < before.group_count && after.tuple_slot_count != 0)
        emits_with_cache.insert(is_interned);
      if (before.group_count == 0 || after.group_count < before.group_count) continue;
      if (before.mode != after.mode) changes.emplace(before.mode, after.mode);
      if (before.word_count < after.word_count) word_counts.insert(after.word_count);
      if (before.tuple_slot_count != after.tuple_slot_count)
        cache_changes.insert(
            {is_interned, before.tuple_slot_count != 0, after.tuple_slot_count != 0});
      interns_in_mid_stream |= after.mode != TAMIS_KEYS_GENERAL &&
                               before.interned_column_count < after.interned_column_count;
    }
  }
  EXPECT_EQ(changes, (decltype(changes){{TAMIS_KEYS_DIRECT, TAMIS_KEYS_PACKED},
                                        {TAMIS_KEYS_DIRECT, TAMIS_KEYS_GENERAL},
                                        {TAMIS_KEYS_PACKED, TAMIS_KEYS_DIRECT},
                                        {TAMIS_KEYS_PACKED, TAMIS_KEYS_GENERAL}}));
  for (uint32_t word_count = 2; word_count <= 4; ++word_count)
    EXPECT_TRUE(word_counts.contains(word_count)) << word_count;
  EXPECT_TRUE(interns_in_mid_stream);
  EXPECT_EQ(cache_changes.size(), 6U);
  EXPECT_EQ(emits_with_cache.size(), 2U);
}

}  // namespace
}  // namespace tamis::specs
