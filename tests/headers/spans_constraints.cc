// The element types that tamis::spans accepts and rejects. This file only has to compile.

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <stdfloat>
#include <string>
#include <vector>

#include "kernels/tamis.h"

namespace {

namespace spans = tamis::spans;

template <class T>
using Input = std::span<const T>;

template <class Values, class Sum>
concept CanSum = requires(Values values, spans::Groups groups, std::span<Sum> sums) {
  spans::grouped_sum(values, {}, groups, 0, {}, sums, {});
};

template <class Values>
concept CanUpdate = requires(tamis_sum sum, Values values, spans::Groups groups) {
  spans::sum_update(sum, values, {}, groups);
};

template <class T>
concept IsId = requires(Input<T> ids) { spans::by_ids(ids); };

template <class Row, class Offset>
concept IsList =
    requires(Input<Row> rows, Input<Offset> offsets) { spans::by_lists(rows, offsets); };

template <class T>
concept IsRunOffset = requires(Input<T> offsets) { spans::by_runs(offsets); };

template <class T>
concept IsRowOutput = requires(std::span<T> out) { spans::mask_to_rows({}, 0, 0, out, nullptr); };

template <class Offset, class Count = Offset>
concept CanCountSegments = requires(Input<Offset> offsets, std::span<Count> counts) {
  spans::count_segments({}, 0, offsets, counts);
};

template <class Offset, class Byte = char, class OutOffset = Offset, class OutByte = Byte>
concept CanCompressStrings =
    requires(Input<Offset> offsets, Input<Byte> data, std::span<OutOffset> out_offsets,
             std::span<OutByte> out_data) {
      spans::compress_strings(offsets, data, {}, out_offsets, out_data, nullptr);
    };

template <class In, class Out>
constexpr int kCopyingOverloadCount =
    int{requires(In in, Out out) { spans::compress_values(in, {}, out, nullptr); }} +
    int{requires(In in, Out out) { spans::compress_column(in, {}, {}, out, {}, nullptr); }} +
    int{requires(In in, Out out) { spans::expand_values(in, {}, out, nullptr); }};

template <class T>
concept IsNeverAnIndex = !IsId<T> && !IsList<T, int> && !IsList<int, T> && !IsRunOffset<T> &&
                         !IsRowOutput<T> && !CanCountSegments<T> && !CanCompressStrings<T>;

// Such a type is copied as bytes, but never interpreted.
template <class T>
concept IsOpaque = IsNeverAnIndex<T> && !CanUpdate<Input<T>> && !CanSum<Input<T>, double> &&
                   !CanSum<Input<T>, int64_t> && !CanSum<Input<T>, uint64_t> &&
                   !CanSum<Input<double>, T> && kCopyingOverloadCount<Input<T>, std::span<T>> == 3;

enum UnscopedEnum : int32_t {};
enum class ScopedEnum : int64_t {};
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

static_assert(IsOpaque<long double>);
static_assert(IsOpaque<Int128> && IsOpaque<Uint128>);
static_assert(IsOpaque<UnscopedEnum> && IsOpaque<ScopedEnum> && IsOpaque<std::byte>);
static_assert(IsOpaque<int*> && IsOpaque<std::array<float, 2>>);
#ifdef __clang__
static_assert(IsOpaque<_Float16> && IsOpaque<__bf16> && IsOpaque<_BitInt(24)>);
#else
static_assert(IsOpaque<std::bfloat16_t> && IsOpaque<std::float128_t>);
static_assert(spans::detail::get_type<std::float16_t>() == TAMIS_FLOAT16);
static_assert(CanSum<Input<std::float16_t>, double> && !CanSum<Input<float>, std::float16_t>);
static_assert(CanSum<Input<std::float32_t>, double> && CanSum<Input<float>, std::float64_t>);
#endif

template <class T, tamis_type kExpected>
constexpr bool kMapsTo = CanUpdate<Input<T>> && spans::detail::get_type<T>() == kExpected;

static_assert(kMapsTo<int8_t, TAMIS_INT8> && kMapsTo<uint8_t, TAMIS_UINT8>);
static_assert(kMapsTo<int16_t, TAMIS_INT16> && kMapsTo<uint16_t, TAMIS_UINT16>);
static_assert(kMapsTo<int32_t, TAMIS_INT32> && kMapsTo<uint32_t, TAMIS_UINT32>);
static_assert(kMapsTo<int64_t, TAMIS_INT64> && kMapsTo<uint64_t, TAMIS_UINT64>);
static_assert(kMapsTo<long long, TAMIS_INT64> && kMapsTo<unsigned long long, TAMIS_UINT64>);
static_assert(kMapsTo<float, TAMIS_FLOAT32> && kMapsTo<double, TAMIS_FLOAT64>);
static_assert(kMapsTo<bool, TAMIS_UINT8> && kMapsTo<char8_t, TAMIS_UINT8>);
static_assert(kMapsTo<char16_t, TAMIS_UINT16> && kMapsTo<char32_t, TAMIS_UINT32>);
static_assert(kMapsTo<char, std::is_signed_v<char> ? TAMIS_INT8 : TAMIS_UINT8>);
static_assert(kMapsTo<wchar_t, std::is_signed_v<wchar_t> ? TAMIS_INT32 : TAMIS_UINT32>);

// Sums.
static_assert(CanSum<Input<int8_t>, int64_t> && CanSum<Input<bool>, uint64_t>);
static_assert(CanSum<Input<float>, double> && !CanSum<Input<float>, float>);
static_assert(!CanSum<Input<int>, int> && !CanSum<Input<int>, uint64_t>);
static_assert(!CanSum<Input<int>, double> && !CanSum<Input<int>, const int64_t>);

// Ids, row indices and offsets.
static_assert(IsNeverAnIndex<float> && IsNeverAnIndex<double>);
static_assert(IsId<int8_t> && IsList<uint8_t, int16_t> && IsRunOffset<uint16_t>);
static_assert(IsRowOutput<uint16_t> && IsRowOutput<uint64_t> && !IsRowOutput<const uint32_t>);
static_assert(!IsRowOutput<int32_t> && !IsRowOutput<uint8_t> && !IsRowOutput<bool>);
static_assert(CanCountSegments<int32_t> && CanCountSegments<uint64_t>);
static_assert(!CanCountSegments<int16_t> && !CanCountSegments<int64_t, int32_t>);

// Strings.
static_assert(CanCompressStrings<int32_t> && CanCompressStrings<int64_t, std::byte>);
static_assert(!CanCompressStrings<int16_t> && !CanCompressStrings<int32_t, char16_t>);
static_assert(!CanCompressStrings<int64_t, char, int32_t>);
static_assert(!CanCompressStrings<int32_t, char, int32_t, const char>);

// Containers.
static_assert(kCopyingOverloadCount<std::vector<int>, std::array<int, 2>> == 3);
static_assert(kCopyingOverloadCount<std::vector<bool>, std::vector<bool>> == 0);
static_assert(kCopyingOverloadCount<std::deque<int>, std::vector<int>> == 0);
static_assert(kCopyingOverloadCount<std::vector<std::string>, std::vector<std::string>> == 0);
static_assert(kCopyingOverloadCount<std::vector<int64_t>, std::vector<int32_t>> == 0);
static_assert(kCopyingOverloadCount<std::vector<int>, Input<int>> == 0);
static_assert(!CanUpdate<std::vector<bool>> && !CanUpdate<std::span<volatile int>>);

}  // namespace
