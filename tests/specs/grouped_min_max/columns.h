// Columns of every type that has an order, in every layout.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "reference/grouped_min_max.h"
#include "tests/specs/common/groups.h"

namespace tamis::specs {

struct OrderedType {
  tamis_type type;
  uint32_t width;  // 0 for strings. A boolean is a byte.
  reference::Ordering ordering;

  bool is_bytewise() const { return ordering == reference::Ordering::kBytewise; }
};

// Each type with each of its orderings. The numbers come first.
const std::vector<OrderedType>& get_ordered_types();

OrderedType generate_ordered_type(InputSource& source);

// The bytes of each row, or null.
using OrderedValues = std::vector<std::optional<std::string>>;

// The ends of the type's range, and the values next to each change of representation.
std::vector<std::string> list_boundary_values(const OrderedType& type);

// Random, repeated or monotonic values near those.
OrderedValues generate_ordered_values(InputSource& source, const OrderedType& type,
                                      uint64_t length);

// `values` in guarded buffers, with random bytes wherever the layout leaves them unspecified.
// Strings are sometimes dictionary-encoded.
class OrderedColumn {
 public:
  OrderedColumn(InputSource& source, const OrderedType& type, const OrderedValues& values);
  OrderedColumn(const OrderedColumn&) = delete;

  const tamis_array& get_array() const { return arrays_.back(); }

 private:
  uint8_t* allocate(uint64_t size) { return buffers_.emplace_back(source_, size).data(); }
  tamis_bits make_validity(const std::vector<bool>& is_valid);
  void add_flat_array(const OrderedType& type, const OrderedValues& values);
  void fill_offsets(const OrderedValues& values, tamis_array& array);
  void fill_views(const OrderedValues& values, tamis_array& array);

  InputSource& source_;
  std::deque<Buffer> buffers_;
  std::deque<Bitmap> bitmaps_;
  std::deque<tamis_array> arrays_;
  std::vector<const void*> view_buffers_;
  std::vector<int64_t> view_buffer_sizes_;
};

}  // namespace tamis::specs
