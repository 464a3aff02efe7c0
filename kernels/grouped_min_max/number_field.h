// The minimum and the maximum of a column of numbers or booleans, as one field of a record.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/grouped_min_max/api.h"
#include "kernels/grouped_min_max/extremum.h"
#include "kernels/grouped_min_max/keys.h"
#include "kernels/grouped_min_max/variants.h"
#include "kernels/grouping/accumulators.h"

namespace tamis::grouped_min_max {

class NumberAggregate;

// A field is a Range of keys, as keys.h defines. Its bytes are the whole state, and are the same on
// every CPU.
class NumberField {
 public:
  // With TAMIS_DECIMAL128: the values are unsigned.
  static constexpr uint32_t kUnsigned = uint32_t{1} << 31;

  // `type` is TAMIS_INT8 to TAMIS_BOOLEAN, whose columns are TAMIS_UINT8 values of 0 or 1. `flags`
  // may have kUnsigned, or for floats TAMIS_SKIP_NAN.
  NumberField(tamis_type type, uint32_t flags);

  // 16 bytes for values of up to 64 bits, and otherwise twice their size.
  [[nodiscard]] uint64_t get_width() const {
    return visit_key_type([]<class Key>(Key) -> uint64_t { return sizeof(Range<Key>); });
  }

  [[nodiscard]] Biases get_biases() const { return biases_; }

  void initialize(grouping::Accumulators fields) const;

  // Floats of under 64 bits are widened, so their update needs a DefaultFloatScope.
  [[nodiscard]] NumberAggregate get_aggregate(grouping::Accumulators fields) const;

  // Fails with TAMIS_INVALID at the first field that is not the range of any values of the type.
  tamis_status validate(grouping::Accumulators fields, tamis_error* error) const;

  void merge(grouping::Accumulators fields, const NumberField& source,
             grouping::Accumulators source_fields, const tamis_values& mapping) const;

  // Writes a value of the type for each group, or a bit from bit 0 on; that of a null is 0.
  // `validity` may be absent.
  void finish(grouping::Accumulators fields, Extremum extremum, void* out,
              tamis_mutable_bits validity) const;

 private:
  friend class NumberAggregate;

  [[nodiscard]] bool has_floats() const {
    return type_ == TAMIS_FLOAT16 || type_ == TAMIS_FLOAT32 || type_ == TAMIS_FLOAT64;
  }

  template <class Visit>
  TAMIS_INLINE std::invoke_result_t<Visit, int64_t> visit_key_type(Visit visit) const {
    if (type_ == TAMIS_DECIMAL256) return visit(Int256{});
    if (type_ != TAMIS_DECIMAL128) return visit(int64_t{});
    return is_unsigned_ ? visit(Uint128{}) : visit(Int128{});
  }

  [[nodiscard]] bool is_valid_float_range(Range<int64_t> range) const;
  void write_values(uint64_t* values, uint64_t first, uint64_t count, void* out) const;

  tamis_type type_;
  bool is_unsigned_;
  Biases biases_;
};

// A NumberField, as an aggregate of kernels/grouping.
class NumberAggregate {
 public:
  struct ListState {
    uint8_t field[sizeof(Range<Int256>)];
  };
  using GatherState = grouped_min_max::GatherState;
  static constexpr uint32_t kMaxGatherLength = UINT32_MAX;

  NumberAggregate(const NumberField& field, grouping::Accumulators fields)
      : field_(field), fields_(fields) {}

  void add_rows(grouping::RowBlock& block) const;
  void add_runs(uint64_t first_group, grouping::RunBlock& block) const;

  void start_list(ListState& state) const { field_.initialize({state.field, 0, 1}); }
  void add_to_list(ListState& state, grouping::RunBlock& block) const {
    NumberAggregate(field_, {state.field, 0, 1}).add_runs(0, block);
  }
  void finish_list(uint64_t group, const ListState& state) const { add_field(group, state.field); }

  [[nodiscard]] uint64_t try_add_lists(uint64_t first_group, const grouping::GatherSource& source,
                                       const grouping::ShortLists& lists) const;

  [[nodiscard]] GatherFunction find_gather_function(const grouping::GatherSource& source) const;
  void start_gather(GatherState& state) const {
    field_.initialize({state.field, 0, 1});
    state.biases = field_.biases_;
  }
  template <class Value>
  static void add_entry(GatherState& state, uint64_t /*lane*/, const void* value, bool is_valid) {
    const Widened<Value> widened = load<Value>(value);
    uint8_t dummy_field[sizeof state.field] = {};
    uint8_t* field = select<uint8_t*>(is_valid, state.field, dummy_field);
    if constexpr (sizeof(Value) > 8) {
      extend_field(field, Range<Value>{~widened, widened});
    } else {
      const auto word = std::bit_cast<uint64_t>(widened);
      extend_field(field,
                   state.biases.make_range(std::is_integral_v<Value> ? word : order_float(word)));
    }
  }
  void finish_gather(uint64_t group, const GatherState& state, uint64_t /*valid_count*/) const {
    add_field(group, state.field);
  }

 private:
  // The gather loops compare 128-bit keys as signed. No GatherSource has 256-bit values.
  [[nodiscard]] bool can_gather() const { return !field_.is_unsigned_; }

  [[nodiscard]] const KeyFunctions& select_key_functions(const FunctionTable& functions) const;
  void add_field(uint64_t group, const uint8_t* source) const;

  const NumberField& field_;
  grouping::Accumulators fields_;
};

inline NumberAggregate NumberField::get_aggregate(grouping::Accumulators fields) const {
  return {*this, fields};
}

static_assert(grouping::Field<NumberField> && grouping::GatherAggregate<NumberAggregate>);

}  // namespace tamis::grouped_min_max
