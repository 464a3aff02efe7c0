#include "tests/arrow/aggregate_properties.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>

#include "reference/aggregates.h"
#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/checked_call.h"
#include "tests/arrow/reading.h"

namespace tamis::arrow_test {
namespace {

using Model = reference::Aggregates;
using Type = Model::Type;

// The values under all encodings.
struct Leaf {
  std::string format;
  std::string extension_name;  // Of any level.
  bool is_bool8 = false;
};

std::string get_extension_name(const ArrowSchema& schema) {
  const char* cursor = schema.metadata;
  const auto read_integer = [&] {
    int32_t value = 0;
    std::memcpy(&value, std::exchange(cursor, cursor + sizeof value), sizeof value);
    return static_cast<size_t>(value);
  };
  const auto read_string = [&] {
    const size_t size = read_integer();
    return std::string(std::exchange(cursor, cursor + size), size);
  };
  for (size_t count = cursor == nullptr ? 0 : read_integer(); count > 0; --count) {
    const std::string key = read_string();
    if (std::string value = read_string(); key == "ARROW:extension:name") return value;
  }
  return "";
}

Leaf find_leaf(const ArrowSchema* schema) {
  Leaf leaf;
  for (; schema != nullptr;
       schema = leaf.format == "+r" ? schema->children[1] : schema->dictionary) {
    leaf.format = schema->format;
    const std::string name = get_extension_name(*schema);
    leaf.is_bool8 = name == "arrow.bool8";
    if (!leaf.is_bool8) leaf.extension_name += name;
  }
  return leaf;
}

Type get_model_type(const Leaf& leaf) {
  const std::string& format = leaf.format;
  if (leaf.is_bool8 || format == "b") return {Type::kBoolean, 1};
  if (format == "n") return {Type::kNull, 0};
  if (format.find_first_of("+uUzZvw") == 0) return {Type::kBytes, 0};
  if (format[0] == 'd') {
    const size_t scale = format.find(',') + 1;
    const size_t bits = format.find(',', scale) + 1;
    return {Type::kDecimal, bits == 0 ? 16 : std::stoul(format.substr(bits)) / 8,
            std::stoi(format.substr(scale))};
  }
  const uint64_t width = value_width(format);
  if (format.find_first_of("efg") == 0) return {Type::kFloat, width};
  if (format == "tiM" || (format.starts_with("ti") && width > 4)) return {Type::kInterval, width};
  const bool is_unsigned = format.find_first_of("CSIL") == 0 || format == "_plu128";
  return {is_unsigned ? Type::kUnsigned : Type::kSigned, width};
}

// The format of the result, or nothing if the function does not apply.
std::optional<std::string> get_result_format(const Leaf& leaf, const tamis_aggregate& aggregate) {
  const std::string& format = leaf.format;
  const Type type = get_model_type(leaf);
  if (aggregate.function == TAMIS_AGGREGATE_COUNT_ROWS) return "l";
  if (format.starts_with("+u")) return std::nullopt;
  if (aggregate.function == TAMIS_AGGREGATE_COUNT) return "l";
  if (format[0] == '+' || !leaf.extension_name.empty()) return std::nullopt;
  if (aggregate.function >= TAMIS_AGGREGATE_MIN)
    return format == "tiD" || format == "tin" ? std::nullopt : std::optional(format);
  const bool is_mean = aggregate.function == TAMIS_AGGREGATE_MEAN;
  if (type.kind == Type::kInterval) return is_mean ? std::nullopt : std::optional(format);
  if (type.kind == Type::kBytes || (format[0] == 't' && format[1] != 'D')) return std::nullopt;
  if (is_mean || type.kind == Type::kFloat) return "g";
  if (format[0] == 't' || format[0] == '_') return format;
  const std::string scale = std::to_string(type.scale);
  if (type.width == 32) return "d:76," + scale + ",256";
  if (type.kind == Type::kDecimal || (aggregate.flags & TAMIS_SUM_WIDEN) != 0)
    return "d:38," + scale;
  return type.kind == Type::kSigned || type.kind == Type::kNull ? "l" : "L";
}

// Parses row_texts. That of a long view starts with its prefix.
std::vector<Model::Value> read_values(tamis_column column) {
  const std::string format = find_leaf(column.schema).format;
  std::vector<Model::Value> values;
  for (const std::string& text : row_texts(column)) {
    if (text == "null") {
      values.emplace_back();
    } else if (format == "b") {
      values.emplace_back(std::string(1, text == "true" ? '\1' : '\0'));
    } else {
      const bool has_prefix = format[0] == 'v' && text.starts_with("4:") && text.size() > 6;
      values.emplace_back(text.substr(text.find(':', has_prefix ? 6 : 0) + 1));
    }
  }
  return values;
}

bool is_same_double(const std::string& actual, const std::string& expected, double tolerance) {
  double values[2];
  std::memcpy(&values[0], actual.data(), sizeof(double));
  std::memcpy(&values[1], expected.data(), sizeof(double));
  return (std::isnan(values[0]) && std::isnan(values[1])) ||
         std::abs(values[0] - values[1]) < tolerance * std::abs(values[1]);
}

class AggregateCheck {
 public:
  AggregateCheck(InputSource& source, tamis_column values)
      : source_(source),
        values_(values),
        leaf_(find_leaf(values.schema)),
        length_(static_cast<uint64_t>(values.array->length)),
        batch_("+s", values.array->length, {nullptr}, {values}),
        group_count_(source.generate_between(1, 9)),
        ids_(random_indices(source, length_, group_count_)),
        mask_tree_(source.generate_one_in(2) ? random_mask(source, length_) : nullptr),
        mask_(mask_tree_ != nullptr ? tamis_column(*mask_tree_) : tamis_column{}) {
    std::vector<uint32_t> ids(length_ + 1);
    std::vector<uint8_t> filter(length_ / 8 + 1);
    for (int64_t row = 0; row < values.array->length; ++row) {
      const bool is_selected =
          is_valid(*ids_, row) && (mask_tree_ == nullptr || is_true(mask_, row));
      reference::MutableBits{filter.data()}.set(row, is_selected);
      if (is_selected) ids[row] = static_cast<uint32_t>(integer_at(*ids_, row));
    }
    reference::Groups groups;
    groups.indices = {reinterpret_cast<const uint8_t*>(ids.data()), sizeof ids[0]};
    groups.filter = {filter.data()};
    model_.types = {get_model_type(leaf_)};
    model_.grow(group_count_);
    const std::vector<std::vector<Model::Value>> columns{read_values(values)};
    for (const auto& addition : list_additions(groups, length_, group_count_).before_error)
      model_.add(columns, addition);
  }

  // Returns whether the aggregate applies to the type.
  bool check_aggregate(const tamis_aggregate& aggregate) {
    const std::optional<std::string> format = get_result_format(leaf_, aggregate);
    model_.list = {{static_cast<Model::Aggregate::Function>(aggregate.function - 1), 0, false,
                    false, aggregate.flags == TAMIS_SUM_WIDEN && leaf_.format[0] != 't', false}};
    Call call(source_, aggregate.flags, mask_);
    check_outcome(call, run_in_two_phases(call, aggregate), format);
    if (aggregate.function == TAMIS_AGGREGATE_SUM) {
      const auto sum = [&] {
        return tamis_arrow_grouped_sum(values_, *ids_, group_count_, call.options(), call.out(),
                                       &call.error);
      };
      check_outcome(call, call_until_allocated(call, sum), format);
    }
    return format.has_value();
  }

 private:
  // A failed allocation must change nothing, so the call is repeated.
  static tamis_status call_until_allocated(const Call& call,
                                           const std::function<tamis_status()>& run) {
    const bool had_failed = call.has_failed();
    const tamis_status status = run();
    const bool has_failed = call.has_failed() && !had_failed;
    require(has_failed == (status == TAMIS_NO_MEMORY), "the status hides a failed allocation");
    return has_failed ? run() : status;
  }

  tamis_status run_in_two_phases(Call& call, const tamis_aggregate& aggregate) {
    tamis_error* error = &call.error;
    const auto run = [&](auto function, auto... arguments) {
      return call_until_allocated(call, [&] { return function(arguments..., error); });
    };
    const auto run_checked = [&](auto... arguments) {
      const tamis_status status = run(arguments...);
      require(status == TAMIS_OK, error->message);
    };
    tamis_arrow_aggregates* objects[2] = {};
    for (tamis_arrow_aggregates*& object : objects) {
      if (const tamis_status status = run(tamis_arrow_aggregates_create, &batch_.schema, &aggregate,
                                          1, call.get_allocator(), &object))
        return status;
    }
    const auto [partial, total] = objects;
    run_checked(tamis_arrow_aggregates_update, partial, tamis_column(batch_), tamis_column(*ids_),
                group_count_, mask_);
    run_checked(tamis_aggregates_grow, tamis_arrow_aggregates_get_raw(total), group_count_);
    // The first emission copies its groups, unless it has all. The second hands them over.
    const uint64_t split = source_.generate_index(group_count_ + 1);
    constexpr uint8_t kTargets[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    for (const auto [first, end] : {std::pair{uint64_t{0}, split}, {split, group_count_}}) {
      ArrowSchema schema;
      ArrowArray array;
      const tamis_column state{&schema, &array};
      run_checked(tamis_arrow_aggregates_emit_state, partial, end - first, state);
      check_array(state, false);
      run_checked(tamis_arrow_aggregates_import, total, state,
                  tamis_values{TAMIS_UINT8, kTargets + first, {}});
      array.release(&array);
      schema.release(&schema);
    }
    const tamis_status status =
        run(tamis_arrow_aggregates_finish, total, 0, 0, group_count_, call.out());
    for (tamis_arrow_aggregates* object : objects) tamis_arrow_aggregates_destroy(object);
    return status;
  }

  void check_outcome(Call& call, tamis_status status,
                     const std::optional<std::string>& format) const {
    const std::string subject =
        "function " + std::to_string(model_.list[0].function + 1) + " of " + leaf_.format + ": ";
    tamis_status expected_status = format ? TAMIS_OK : TAMIS_UNSUPPORTED;
    std::vector<Model::Value> expected;
    for (uint64_t g = 0; g < group_count_ && expected_status == TAMIS_OK; ++g) {
      const Model::Result result = model_.compute_result(model_.list[0], model_.groups[g]);
      expected.push_back(result.value);
      if (result.overflows) expected_status = TAMIS_OVERFLOW;
    }
    require(status == expected_status,
            subject + "the status is " + std::to_string(status) + ", " + call.error.message);
    if (status != TAMIS_OK)
      return require(call.get_block_count() == 0, subject + "a failure leaks");
    require(call.schema.format == format, subject + "the format is " + call.schema.format);
    check_array(call.out(), false);
    const std::vector<Model::Value> actual = read_values(call.out());
    const bool is_total = format == "g" && model_.list[0].function <= Model::Aggregate::kMean;
    const double tolerance = model_.types[0].kind == Type::kFloat ? 0 : 0x1p-50;
    const auto is_equal = [&](const Model::Value& a, const Model::Value& b) {
      return a == b || (a && b && is_total && is_same_double(*a, *b, tolerance));
    };
    require(std::ranges::equal(actual, expected, is_equal), subject + "wrong results");
    call.release();
  }

  InputSource& source_;
  tamis_column values_;
  Leaf leaf_;
  uint64_t length_;
  BorrowedColumn batch_;
  uint64_t group_count_;
  TreePtr ids_;
  TreePtr mask_tree_;
  tamis_column mask_;
  Model model_;
};

}  // namespace

bool check_aggregates(InputSource& source, tamis_column values) {
  AggregateCheck check(source, values);
  for (int32_t function = TAMIS_AGGREGATE_SUM; function <= TAMIS_AGGREGATE_COUNT_ROWS; ++function)
    check.check_aggregate({function, 0, 0});
  return check.check_aggregate({TAMIS_AGGREGATE_SUM, 0, TAMIS_SUM_WIDEN});
}

void check_random_aggregates(InputSource& source) {
  const TreePtr values = random_tree(source, random_row_count(source));
  check_aggregates(source, *values);
}

}  // namespace tamis::arrow_test
