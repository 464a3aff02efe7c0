// The memory and time that a filter of lists takes depend on its output, not on unselected items.

#include <gtest/gtest.h>

#include <cstdint>
#include <format>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"
#include "tests/harness/buffer.h"

namespace tamis::arrow_test {
namespace {

using Texts = std::vector<std::string>;

constexpr size_t kMemoryLimit = 8192;
constexpr int32_t kItemCount = 1 << 28;

// A zeroed buffer of which only the first and last pages are accessible.
class SparseBuffer {
 public:
  explicit SparseBuffer(size_t size) : pages_(size) {
    pages_.protect_range(pages_.begin() + 1, pages_.end() - 1);
  }

  template <class T = uint8_t>
  T* get_data() const {
    return reinterpret_cast<T*>(pages_.begin());
  }

 private:
  harness::GuardedPages pages_;
};

class ListMemory : public testing::Test {
 public:
  // `items` has kItemCount - 1 rows. The unselected middle list has all but three of them.
  void expect_outer_lists_selected(const char* format, tamis_column items) {
    SCOPED_TRACE(std::format("{} of {}", format, items.schema->format));
    const int32_t offsets[] = {0, 1, kItemCount - 3, kItemCount - 1};
    const int64_t large_offsets[] = {0, 1, kItemCount - 3, kItemCount - 1};
    const void* buffer = format[1] == 'L' ? static_cast<const void*>(large_offsets) : offsets;
    BorrowedColumn lists(format, 3, {nullptr, buffer}, {items});
    BorrowedColumn first_list(format, 1, {nullptr, buffer}, {items});
    BorrowedColumn last_list(format, 1, {nullptr, buffer}, {items});
    last_list.array.offset = 2;
    FilterOutput out(lists, outer, 0, kMemoryLimit);
    EXPECT_EQ(row_texts(out), (Texts{row_texts(first_list)[0], row_texts(last_list)[0]}));
  }

  Column outer{"b", cells<bool>({true, false, true})};
};

TEST_F(ListMemory, UnselectedItemsOfEveryLayoutAreNotAccessed) {
  constexpr int32_t kLength = kItemCount - 1;
  const SparseBuffer bits(kItemCount / 8);
  bits.get_data()[0] = 1;
  bits.get_data()[kItemCount / 8 - 1] = 0x40;
  const SparseBuffer bytes(kItemCount);
  bytes.get_data()[kLength - 1] = 7;
  const SparseBuffer offsets(size_t{4} * kItemCount);
  offsets.get_data<int32_t>()[1] = 1;
  for (int32_t i = 0; i < 3; ++i) offsets.get_data<int32_t>()[kLength - i] = 4 - i;
  const SparseBuffer view_rows(size_t{16} * kItemCount);

  BorrowedColumn nulls("n", kLength, {});
  BorrowedColumn booleans("b", kLength, {nullptr, bits.get_data()});
  BorrowedColumn integers("c", kLength, {bits.get_data(), bytes.get_data()});
  integers.array.null_count = -1;
  BorrowedColumn strings("u", kLength, {nullptr, offsets.get_data(), "abcd"});
  BorrowedColumn views("vu", kLength, {nullptr, view_rows.get_data(), nullptr});
  BorrowedColumn encoded("c", kLength, {nullptr, bytes.get_data()});
  BorrowedColumn dictionary("c", 8, {nullptr, "abcdefgh"});
  encoded.set_dictionary(dictionary);
  BorrowedColumn lists("+l", kLength, {nullptr, offsets.get_data()}, {dictionary});
  BorrowedColumn fixed_size_lists("+w:1", kLength, {nullptr}, {integers});
  BorrowedColumn entries("+s", kLength, {nullptr}, {strings, fixed_size_lists});
  for (BorrowedColumn* items : {&nulls, &booleans, &integers, &strings, &views, &encoded, &lists,
                                &fixed_size_lists, &entries}) {
    expect_outer_lists_selected("+l", *items);
    expect_outer_lists_selected("+L", *items);
  }
  expect_outer_lists_selected("+m", entries);
}

TEST_F(ListMemory, ItemsWithoutDataTakeNoMemory) {
  constexpr int64_t kHuge = int64_t{1} << 50;
  BorrowedColumn nulls("n", 3 * kHuge, {});
  BorrowedColumn zero_width("w:0", 3 * kHuge, {nullptr, nullptr});
  BorrowedColumn empty_lists("+w:0", 3 * kHuge, {nullptr}, {outer});
  BorrowedColumn structs("+s", 3 * kHuge, {nullptr}, {nulls, zero_width, empty_lists});
  for (BorrowedColumn* items : {&nulls, &zero_width, &empty_lists, &structs}) {
    for (const int64_t size : {int64_t{1}, kHuge}) {
      const int64_t offsets[] = {0, size, size + kHuge, 2 * size + kHuge};
      BorrowedColumn lists("+L", 3, {nullptr, offsets}, {*items});
      const FilterOutput out(lists, outer, 0, kMemoryLimit);
      EXPECT_EQ(out.array.children[0]->length, 2 * size);
    }
  }
}

TEST_F(ListMemory, ManyFixedSizeListsWithoutDataTakeNoMemory) {
  constexpr int64_t kLength = 80'000;
  const std::vector<uint8_t> alternate_rows(kLength / 8, 0x55);
  BorrowedColumn mask("b", kLength, {nullptr, alternate_rows.data()});
  BorrowedColumn nulls("n", kLength * 200 * INT32_MAX, {});
  BorrowedColumn inner_lists("+w:2147483647", kLength * 200, {nullptr}, {nulls});
  BorrowedColumn lists("+w:200", kLength, {nullptr}, {inner_lists});
  const FilterOutput out(lists, mask, 0, kMemoryLimit);
  EXPECT_EQ(out.array.children[0]->children[0]->null_count, nulls.array.length / 2);
}

TEST_F(ListMemory, UnselectedFixedSizeListsAreNotAccessed) {
  constexpr int64_t kLength = 1 << 18;
  std::vector<uint8_t> first_and_last(kLength / 8);
  first_and_last.front() = 1;
  first_and_last.back() = 0x80;
  BorrowedColumn mask("b", kLength, {nullptr, first_and_last.data()});
  const SparseBuffer bits(kLength * 1024 / 8);
  BorrowedColumn booleans("b", kLength * 1024, {nullptr, bits.get_data()});
  BorrowedColumn lists("+w:1024", kLength, {nullptr}, {booleans});
  const FilterOutput out(lists, mask, 0, kMemoryLimit);
  EXPECT_EQ(out.array.children[0]->length, 2048);
}

TEST_F(ListMemory, InvalidOffsetsInARangeOfItemsAreRejected) {
  std::vector<int32_t> string_offsets(2001);
  string_offsets[1999] = 1;
  BorrowedColumn strings("u", 2000, {nullptr, string_offsets.data(), "a"});
  const int32_t offsets[] = {5, 6, 1998, 2000};
  BorrowedColumn lists("+l", 3, {nullptr, offsets}, {strings});
  EXPECT_TRUE(fails(filter(lists, outer), TAMIS_INVALID,
                    "values: children[0]: row 1998 has offsets 0 to 1"));
}

}  // namespace
}  // namespace tamis::arrow_test
