#include <algorithm>
#include <cstring>
#include <vector>

#include "reference/nested.h"
#include "tests/specs/compress_values.h"
#include "tests/specs/compress_values/nested.h"

namespace tamis::specs {
namespace {

using reference::View;

// Random views, of which null ones and occasionally others are outside their buffers.
struct GeneratedViews {
  explicit GeneratedViews(InputSource& source)
      : views(source.generate_size(700)),
        validity(generate_optional_bitmap(source, views.size(), 2)),
        memory(source, views.size() * sizeof(View)) {
    Random random = source.make_random();
    for (uint64_t count = source.generate_index(4); count != 0; --count) {
      const Buffer& buffer = buffers.emplace_back(source, source.generate_size(2000));
      random.fill(buffer.data(), buffer.size());
      spans.emplace_back(buffer.data(), buffer.size());
      pointers.push_back(buffer.data());
      sizes.push_back(static_cast<int64_t>(buffer.size()));
    }
    const uint64_t max_length = source.generate_size(200);
    const uint64_t rows_per_buffer = source.pick_value({1, 150});
    const bool has_invalid_nulls = source.generate_one_in(2);
    for (uint64_t row = 0; row < views.size(); ++row) {
      View& view = views[row];
      random.fill(reinterpret_cast<uint8_t*>(&view), sizeof view);
      if (has_invalid_nulls && !is_valid(row)) continue;
      const uint64_t index = buffers.empty() ? 0 : row / rows_per_buffer % buffers.size();
      const uint64_t size = buffers.empty() ? 0 : buffers[index].size();
      view.length = random.generate_index(std::clamp<uint64_t>(size, 12, 12 + max_length) + 1);
      if (!view.is_long()) continue;
      view.buffer_index = static_cast<int32_t>(index);
      view.offset = random.generate_index(size - view.length + 1);
    }
    while (!views.empty() && source.generate_one_in(3)) corrupt_view(source);
    if (!views.empty()) std::memcpy(memory.data(), views.data(), memory.size());
  }

  void corrupt_view(InputSource& source) {
    View& view = views[source.generate_index(views.size())];
    const int64_t size =
        sizes.empty() ? 0 : sizes[static_cast<uint32_t>(view.buffer_index) % sizes.size()];
    const int64_t value =
        source.pick_value<int64_t>({-1, INT32_MIN, INT32_MAX, 13, std::ssize(sizes),
                                    size - view.length, size - view.length + 1});
    view.*source.pick_value({&View::length, &View::buffer_index, &View::offset}) =
        static_cast<int32_t>(value);
  }

  bool is_valid(uint64_t row) const { return reference::Bits(validity)[row]; }
  bool has_long_string(uint64_t row) const { return is_valid(row) && views[row].is_long(); }

  tamis_array describe_array() const {
    return {.type = TAMIS_BINARY_VIEW,
            .length = views.size(),
            .data = memory.data(),
            .validity = validity,
            .buffers = pointers.data(),
            .buffer_sizes = sizes.data(),
            .buffer_count = sizes.size()};
  }

  std::vector<View> views;
  Bitmap validity;
  Buffer memory;
  std::vector<Buffer> buffers;
  std::vector<std::span<const uint8_t>> spans;
  std::vector<const void*> pointers;
  std::vector<int64_t> sizes;
};

void store_view(Output& output, uint64_t row, View view) {
  std::memcpy(output.get_expected_data() + row * sizeof view, &view, sizeof view);
}

// tamis_views_get_byte_count, tamis_views_check and tamis_views_rebase.
void check_view_scans(InputSource& source, const GeneratedViews& input, const Buffer& out) {
  const auto first_buffer = static_cast<uint32_t>(source.generate_size(INT32_MAX));
  Output output(out);
  uint64_t byte_count = 0;
  ExpectedStatus status;
  for (uint64_t row = input.views.size(); row-- > 0;) {
    View view = input.views[row];
    if (input.has_long_string(row)) {
      byte_count += static_cast<uint32_t>(view.length);
      if (!reference::find_long_string(view, input.spans)) status = {TAMIS_INVALID, row};
    }
    if (view.is_long()) view.buffer_index = static_cast<int32_t>(view.buffer_index + first_buffer);
    store_view(output, row, view);
  }
  const tamis_array views = input.describe_array();
  ErrorArgument error(source.generate_one_in(8));
  for_each_variant(kCompressValuesSpec, "tamis_views_check", {{"length", views.length}}, [&] {
    expect_equal("tamis_views_get_byte_count",
                 tamis_views_get_byte_count(views.data, views.validity, views.length), byte_count);
    error.expect_status(tamis_views_check(&views, error.prepare_pointer()), status);
    tamis_views_rebase(views.data, views.length, first_buffer, out.data());
    output.expect_contents("the rebased views");
  });
}

void check_compaction(InputSource& source, const GeneratedViews& input, const Buffer& out) {
  const Buffer data(source, source.generate_size(60 * input.views.size()));
  const tamis_view_buffer initial = {data.data(), data.size(), source.generate_size(data.size()),
                                     static_cast<uint32_t>(source.generate_size(INT32_MAX))};
  Output output(out);
  Output data_output(data);
  ExpectedStatus status;
  uint64_t size = initial.size;
  uint64_t row = 0;
  for (; row < input.views.size(); ++row) {
    View view = input.is_valid(row) ? input.views[row] : View{};
    if (view.is_long()) {
      const auto string = reference::find_long_string(view, input.spans);
      if (!string) status = {TAMIS_INVALID, row};
      if (!string || size + string->size() > data.size()) break;
      std::ranges::copy(*string, data_output.get_expected_data() + size);
      view.buffer_index = static_cast<int32_t>(initial.index);
      view.offset = static_cast<int32_t>(size);
      size += string->size();
    }
    store_view(output, row, view);
  }
  const tamis_array views = input.describe_array();
  ErrorArgument error(source.generate_one_in(8));
  for_each_variant(kCompressValuesSpec, "tamis_views_compact",
                   {{"length", views.length}, {"capacity", data.size()}}, [&] {
                     tamis_view_buffer buffer = initial;
                     uint64_t row_count = UINT64_MAX;
                     error.expect_status(tamis_views_compact(&views, &buffer, out.data(),
                                                             &row_count, error.prepare_pointer()),
                                         status);
                     expect_equal("row_count", row_count, row);
                     expect_equal("buffer.size", buffer.size, size);
                     output.ignore_range(row * sizeof(View), out.size());
                     output.expect_contents("out");
                     data_output.ignore_range(size, data.size());
                     data_output.expect_contents("buffer.data");
                   });
}

}  // namespace

void check_generated_views(InputSource& source) {
  const GeneratedViews input(source);
  const Buffer separate(source, input.memory.size());
  const Buffer& out = source.generate_one_in(2) ? input.memory : separate;
  source.pick_value({check_view_scans, check_compaction})(source, input, out);
}

}  // namespace tamis::specs
