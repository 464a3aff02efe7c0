#include "reference/key_table.h"

#include <cstring>

#include "reference/views.h"

namespace tamis::reference {
namespace {

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
constexpr uint64_t kRootOfThree = 0xBB67AE8584CAA73B;

uint64_t fold(uint64_t a, uint64_t b) {
  const Uint128 product = Uint128{a} * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t mix(uint64_t word) { return fold(word ^ kRootOfThree, kGoldenRatio); }

uint64_t absorb_chunk(uint64_t state, const std::string& chunk) {
  uint64_t words[2] = {};
  std::memcpy(words, chunk.data(), chunk.size());
  return fold(words[0] ^ kRootOfThree, words[1] ^ state);
}

}  // namespace

std::string canonicalize_float(const std::string& bytes) {
  const uint64_t exponent_bits =
      std::map<uint64_t, uint64_t>{{2, 5}, {4, 8}, {8, 11}}.at(bytes.size());
  const uint64_t mantissa_bits = 8 * bytes.size() - 1 - exponent_bits;
  const uint64_t max_exponent = (uint64_t{1} << exponent_bits) - 1;
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const uint64_t exponent = bits >> mantissa_bits & max_exponent;
  const uint64_t mantissa = bits % (uint64_t{1} << mantissa_bits);
  if (exponent == 0 && mantissa == 0) bits = 0;
  if (exponent == max_exponent && mantissa != 0)
    bits = max_exponent << mantissa_bits | uint64_t{1} << (mantissa_bits - 1);
  return {reinterpret_cast<const char*>(&bits), bytes.size()};
}

uint64_t compute_stable_hash(const Key& key) {
  uint64_t state = 0;
  for (const KeyValue& value : key) {
    state += kGoldenRatio;
    if (value) {
      const auto& bytes = *value;
      const uint64_t size = bytes.size();
      for (uint64_t offset = 0; offset + 16 < size; offset += 16)
        state = absorb_chunk(state, bytes.substr(offset, 16));
      state = absorb_chunk(state, bytes.substr(size < 16 ? 0 : size - 16)) + size;
    }
    state = mix(state);
  }
  return state;
}

std::optional<uint32_t> KeyTable::find_key(const Key& key) const {
  const auto entry = ids_.find(key);
  return entry == ids_.end() ? std::nullopt : std::optional(entry->second);
}

uint32_t KeyTable::insert_key(const Key& key) {
  const auto [entry, is_new] = ids_.try_emplace(key, keys_.size());
  if (is_new) keys_.push_back(key);
  return entry->second;
}

void KeyTable::keep_groups(uint64_t begin, uint64_t end) {
  const std::vector<Key> keys = std::move(keys_);
  *this = {};
  for (uint64_t id = begin; id < end; ++id) insert_key(keys[id]);
}

}  // namespace tamis::reference
