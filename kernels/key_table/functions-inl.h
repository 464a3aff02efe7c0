#ifndef TAMIS_KEY_TABLE_FUNCTIONS_INL_H
#define TAMIS_KEY_TABLE_FUNCTIONS_INL_H

#include "kernels/key_table/digits-inl.h"
#include "kernels/key_table/find-inl.h"
#include "kernels/key_table/lanes-inl.h"
#include "kernels/key_table/pack-inl.h"
#include "kernels/key_table/resolve-inl.h"
#include "kernels/key_table/variants.h"

TAMIS_BEGIN_ISA(key_table)

// The loops whose vectors may be wider than a bucket.
template <HashOperations Ops>
consteval FunctionTable make_conversion_functions() {
  FunctionTable functions{};
  functions.find_length_range = find_length_range;
  functions.load_strided_lanes = load_strided_lanes;
  functions.load_offset_lanes = load_offset_lanes;
  functions.load_view_lanes = load_view_lanes;
  functions.canonicalize_floats = canonicalize_floats;
  functions.expand_bits = expand_bits;
  functions.pack_field = pack_field;
  functions.unpack_field = unpack_field;
  functions.compute_positions = compute_positions;
  functions.append_digits = append_digits;
  functions.fill_other_rows = fill_other_rows;
  functions.hash_words = hash_words<Ops>;
  return functions;
}

template <Operations Ops>
consteval FunctionTable make_functions() {
  FunctionTable functions = make_conversion_functions<Ops>();
  functions.load_span_lanes = load_span_lanes;
  functions.compute_code_digits = compute_code_digits<Ops>;
  functions.find_candidates = find_candidates;
  functions.find_direct = find_direct<Ops>;
  functions.try_find_flags = try_find_flags<Ops>;
  functions.verify_words = verify_words<Ops>;
  functions.find_repeats = find_repeats<Ops>;
  functions.resolve_words = resolve_words<Ops>;
  functions.resolve_values = resolve_values<Ops>;
  functions.index_hashes = index_hashes<Ops>;
  return functions;
}

TAMIS_END_ISA

#endif
