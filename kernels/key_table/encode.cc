#include "kernels/key_table/encode.h"

#include "kernels/key_table/layout.h"

namespace tamis::key_table {
namespace {

// Packs the fields of a block, and deals with the lanes that do not fit them.
struct BlockPacker {
  const Call& call;
  const Block& block;
  RowSet& possible_rows;
  bool is_first_block;  // Whose lanes seldom fit the fields of an empty table.
  bool needs_new_layout = false;

  // A null `mask` means all rows.
  void pack_field(Column& column, uint64_t field_index, Lanes lanes, const RowSet* mask) {
    const Field& field = column.fields[field_index];
    if (!is_first_block &&
        call.functions.pack_field(field, lanes, mask, block.get_padded_count(),
                                  call.get_block_words() + field.word_index * kBlockRows)) {
      return;
    }
    const RowSet& rows = mask == nullptr ? block.selected : *mask;
    if (call.is_inserting) {
      column.new_fields[field_index] = widen_field(call.table, field, lanes, rows);
      needs_new_layout = true;
      return;
    }
    for (const uint64_t row : rows) {
      if (((load_index(lanes.type, lanes.data, row) - field.base) & ~field.get_window()) != 0)
        possible_rows.remove_row(row);
    }
  }

  void pack_column(Column& column, LaneReader& reader) {
    const RowSet* selected = block.is_dense ? nullptr : &block.selected;
    const RowSet& valid = reader.get_valid_rows();
    const bool has_nulls = reader.may_have_nulls() && !(block.selected - valid).is_empty();
    const RowSet* mask = has_nulls ? &valid : selected;
    TAMIS_ROLLED
    for (uint64_t lane = 0; lane < kMaxLaneCount; ++lane) {
      if (lane < reader.get_lane_count()) {
        pack_field(column, lane, reader.load_lanes(lane), mask);
      } else if (!column.fields[lane].is_constant(0)) {
        std::memset(call.scratch.lanes, 0, block.get_padded_count() * sizeof(int32_t));
        pack_field(column, lane, {TAMIS_INT32, call.scratch.lanes}, mask);
      }
    }
    if (!has_nulls && column.fields[kValidityField].is_constant(1)) return;
    call.functions.expand_bits(valid, block.get_padded_count(), call.scratch.lanes);
    pack_field(column, kValidityField, {TAMIS_UINT64, call.scratch.lanes}, selected);
  }
};

}  // namespace

tamis_status encode_block(const Call& call, const tamis_array* arrays, const Block& block,
                          RowSet& rows) {
  for (bool is_first_block = call.is_inserting && call.table.words.index.capacity == 0;;
       is_first_block = false) {
    BlockPacker packer{call, block, rows, is_first_block};
    for (uint64_t c = 0; c < call.table.column_count; ++c) {
      LaneReader reader(call, arrays[c], c, block);
      if (const tamis_status status = reader.prepare_lanes(rows)) return status;
      packer.pack_column(get_columns(call.table)[c], reader);
    }
    if (!packer.needs_new_layout) break;
    if (const tamis_status status = change_layout(call)) return status;
  }
  if (call.table.bit_count == 0)
    std::memset(call.get_block_words(), 0, block.get_padded_count() * sizeof(uint64_t));
  return TAMIS_OK;
}

}  // namespace tamis::key_table
