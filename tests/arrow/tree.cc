#include "tests/arrow/tree.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "tests/arrow/reading.h"

// NOLINTBEGIN(misc-no-recursion): columns are trees.
namespace tamis::arrow_test {
namespace {

using Bytes = std::vector<uint8_t>;
using Flags = std::vector<uint8_t>;

constexpr const char* kIntegers[] = {"c", "s", "i", "l", "C", "S", "I", "L"};
// Any bytes are valid in these.
constexpr const char* kOtherValues[] = {"e", "f", "g", "w:0", "w:3", "w:16", "w:100", "tdD", "tin"};
constexpr char kMetadata[] = "\1\0\0\0\3\0\0\0key\2\0\0\0a\0";
constexpr int kMaxLevels = 4;

void free_buffers(Tree& tree) {
  tree.memory.clear();
  for (const TreePtr& child : tree.children) free_buffers(*child);
  if (tree.dictionary) free_buffers(*tree.dictionary);
}

void release_tree(ArrowArray* array) {
  Tree& tree = *static_cast<Tree*>(array->private_data);
  ++tree.releases;
  free_buffers(tree);
  array->release = nullptr;
}

void append(Bytes& bytes, uint64_t value, uint64_t width) {
  for (uint64_t i = 0; i < width; ++i) bytes.push_back(static_cast<uint8_t>(value >> 8 * i));
}

// Builds one Tree. Its buffers hold rows before the slice too.
class Builder {
 public:
  enum Nulls { kSomeNulls, kNoNulls, kAllNulls };

  Builder(InputSource& source, TreeOptions options, uint64_t length, Nulls nulls = kSomeNulls)
      : source_(source),
        options_(options),
        offset_((length != 0 || options.is_unusual) && source.generate_one_in(2)
                    ? source.generate_index(70)
                    : 0),
        rows_(offset_ + length) {
    valid_ = nulls == kSomeNulls ? flags() : Flags(rows_, nulls == kNoNulls);
    const int64_t null_count = std::count(valid_.begin() + offset_, valid_.end(), 0);
    const bool has_validity = null_count != 0 || (nulls == kSomeNulls && source.generate_one_in(2));
    add_buffer(has_validity ? bitmap(valid_) : Bytes());
    tree_->array.length = static_cast<int64_t>(length);
    tree_->array.offset = static_cast<int64_t>(offset_);
    tree_->array.null_count = source.generate_one_in(3) ? -1 : null_count;
    tree_->schema.flags = nulls == kNoNulls ? 0 : ARROW_FLAG_NULLABLE;
    tree_->schema.metadata = source.generate_one_in(4) ? kMetadata : nullptr;
  }

  TreePtr any(int levels) {
    switch (source_.generate_index(levels > 1 ? 17 : 6)) {
      case 0:
        return integers();
      case 1:
        return values(kOtherValues[source_.generate_index(std::size(kOtherValues))]);
      case 2:
        return booleans();
      case 3:
        return strings();
      case 4:
        return views();
      case 5:
        return source_.generate_one_in(3) ? nulls() : integers();
      case 6:
      case 7:
        return lists([&](uint64_t count) { return child(count).any(levels - 1); });
      case 8:
        return fixed_size_lists(levels);
      case 9:
        return map(levels);
      case 10:
        return dictionary([&](uint64_t count) { return child(count).any(levels - 1); });
      case 11:
        return list_views(levels);
      case 12:
        return sparse_union(levels);
      case 13:
        return dense_union(levels);
      case 14:
        return runs([&](uint64_t count) { return child(count).any(levels - 1); });
      default:
        return fields(levels);
    }
  }

  TreePtr mask(int levels) {
    tree_->schema.metadata = nullptr;
    switch (source_.generate_index(levels > 1 ? 7 : 4)) {
      case 0:
      case 1:
        return booleans();
      case 2:
        return byte_booleans();
      case 3:
        return source_.generate_one_in(4) ? nulls() : booleans();
      case 4:
        return dictionary([&](uint64_t count) { return child(count).mask(levels - 1); });
      default:
        return runs([&](uint64_t count) { return child(count).mask(levels - 1); });
    }
  }

  TreePtr booleans() {
    add_buffer(bitmap(flags()));
    return finish("b");
  }

  TreePtr integers() { return values(kIntegers[source_.generate_index(8)]); }

  TreePtr indices(uint64_t limit) {
    const char* format = kIntegers[source_.generate_index(8)];
    const uint64_t width = value_width(format);
    limit = std::min<uint64_t>(limit, width == 1 ? 128 : 32768);
    Bytes bytes;
    for (const uint8_t valid : valid_)
      append(bytes, random_.generate_index(valid ? limit : ~0ULL), width);
    add_buffer(bytes);
    return finish(format);
  }

  TreePtr lists(const std::function<TreePtr(uint64_t)>& make_items, const char* format = nullptr) {
    if (format == nullptr) format = source_.generate_one_in(2) ? "+L" : "+l";
    // The filter selects the items of long lists by ranges, and those of short ones by a mask.
    const uint64_t long_size = rows_ < 10 ? 600 : 90;
    const uint64_t longest = rows_ < 40 && source_.generate_one_in(rows_ < 10 ? 2 : 4)
                                 ? long_size
                                 : source_.generate_index(4);
    const uint64_t count = add_offsets(format[1] == 'L' ? 8 : 4, longest, true);
    tree_->children.push_back(make_items(count + source_.generate_index(3)));
    return finish(format);
  }

 private:
  Builder child(uint64_t length, Nulls nulls = kSomeNulls) {
    return {source_, options_, length, nulls};
  }

  // All set, all clear, scattered at any density, or in runs.
  Flags flags() {
    const uint64_t clear =
        std::min<uint64_t>(16, source_.generate_one_in(3) ? 0 : source_.generate_index(18));
    const uint64_t run = source_.generate_one_in(3) ? 1 + source_.generate_index(100) : 1;
    Flags flags(rows_);
    for (uint64_t i = 0; i < rows_; ++i) {
      flags[i] = i % run == 0 ? random_.generate_index(16) >= clear : flags[i - 1];
    }
    return flags;
  }

  static Bytes bitmap(const Flags& flags) {
    Bytes bytes((flags.size() + 7) / 8, 0xFF);
    for (uint64_t i = 0; i < flags.size(); ++i) bytes[i / 8] ^= (flags[i] ^ 1) << i % 8;
    return bytes;
  }

  Bytes letters(uint64_t size) {
    Bytes bytes(size);
    for (uint8_t& byte : bytes) byte = 'a' + random_.generate_index(26);
    return bytes;
  }

  void add_buffer(const Bytes& bytes) {
    const uint64_t shift = options_.is_unusual ? random_.generate_index(8) : 0;
    Bytes& block = tree_->memory.emplace_back(shift + bytes.size());
    std::copy(bytes.begin(), bytes.end(), block.data() + shift);
    tree_->buffers.push_back(bytes.empty() ? nullptr : block.data() + shift);
  }

  bool is_corrupt_row(uint64_t row) const { return row == corrupt_row_; }

  // Returns the last offset. That of strings is never corrupt, as it stands for the data's size.
  uint64_t add_offsets(uint64_t width, uint64_t longest, bool may_corrupt_last) {
    Bytes bytes;
    uint64_t end = source_.generate_one_in(2) ? source_.generate_index(70) : 0;
    for (uint64_t row = 0; row <= rows_; ++row) {
      if (row != 0) end += random_.generate_index(longest + 1);
      const bool is_corrupt = is_corrupt_row(row) && (row != rows_ || may_corrupt_last);
      append(bytes, is_corrupt ? end + source_.generate_index(256) - 128 : end, width);
    }
    add_buffer(bytes);
    return end;
  }

  TreePtr nulls() {
    tree_->buffers.clear();
    tree_->array.null_count = tree_->array.length;
    return finish("n");
  }

  TreePtr values(const char* format) {
    Bytes bytes(rows_ * value_width(format));
    for (uint8_t& byte : bytes) byte = random_.generate_index(256);
    add_buffer(bytes);
    return finish(format);
  }

  TreePtr strings() {
    constexpr const char* kFormats[] = {"u", "z", "U", "Z"};
    const uint64_t kind = source_.generate_index(4);
    add_buffer(letters(add_offsets(kind < 2 ? 4 : 8, source_.generate_index(40), false)));
    return finish(kFormats[kind]);
  }

  // Views point anywhere in the data, so the smaller that is, the more they overlap.
  TreePtr views() {
    std::vector<Bytes> data(source_.generate_index(4));
    for (Bytes& bytes : data)
      bytes = letters(source_.generate_index(256) * source_.generate_index(8));
    const uint64_t longest = source_.generate_index(100);
    Bytes views;
    for (uint64_t row = 0; row < rows_; ++row) {
      const uint64_t buffer = data.empty() ? 0 : random_.generate_index(data.size());
      const uint64_t room = data.empty() ? 0 : data[buffer].size();
      const uint64_t size =
          random_.generate_index(std::clamp<uint64_t>(room, 12, 12 + longest) + 1);
      append(views, size, 4);
      if (size <= 12) {
        for (const uint8_t letter : letters(size)) views.push_back(letter);
        views.resize(16 * (row + 1));
      } else {
        const uint64_t offset = random_.generate_index(room - size + 1);
        for (uint64_t i = 0; i < 4; ++i) views.push_back(data[buffer][offset + i]);
        append(views, buffer | offset << 32, 8);
      }
      if (!valid_[row] || is_corrupt_row(row))
        views[16 * row + random_.generate_index(16)] = random_.generate_index(256);
    }
    add_buffer(views);
    Bytes sizes;
    for (const Bytes& bytes : data) {
      add_buffer(bytes);
      append(sizes, bytes.size(), 8);
    }
    add_buffer(sizes);
    return finish(source_.generate_one_in(2) ? "vu" : "vz");
  }

  TreePtr fixed_size_lists(int levels) {
    const uint64_t size = source_.generate_index(rows_ < 40 ? 70 : 4);
    tree_->children.push_back(child(rows_ * size + source_.generate_index(3)).any(levels - 1));
    return finish("+w:" + std::to_string(size));
  }

  TreePtr fields(int levels) {
    for (uint64_t count = source_.generate_index(4); count != 0; --count) add_field(levels);
    return finish("+s");
  }

  void add_field(int levels) {
    tree_->children.push_back(child(rows_ + source_.generate_index(3)).any(levels - 1));
  }

  TreePtr map(int levels) {
    if (source_.generate_one_in(2)) tree_->schema.flags |= ARROW_FLAG_MAP_KEYS_SORTED;
    const auto make_entries = [&](uint64_t count) {
      Builder entries = child(count, kNoNulls);
      entries.tree_->children.push_back(child(entries.rows_, kNoNulls).strings());
      entries.add_field(levels - 1);
      return entries.finish("+s");
    };
    return lists(make_entries, "+m");
  }

  TreePtr dictionary(const std::function<TreePtr(uint64_t)>& make_values) {
    const bool is_used = std::find(valid_.begin(), valid_.end(), 1) != valid_.end();
    const uint64_t size = source_.generate_index(20) + (is_used ? 1 : 0);
    tree_->dictionary = make_values(size);
    if (source_.generate_one_in(2)) tree_->schema.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    return indices(size);
  }

  TreePtr byte_booleans() {
    static const std::string metadata = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
    tree_->schema.metadata = metadata.data();
    Bytes bytes = flags();
    for (uint8_t& byte : bytes) byte <<= random_.generate_index(8);
    add_buffer(bytes);
    return finish("c");
  }

  // Lists point anywhere in the child, so the smaller that is, the more they overlap.
  TreePtr list_views(int levels) {
    const uint64_t width = source_.generate_one_in(2) ? 8 : 4;
    const uint64_t max_size = source_.generate_index(rows_ < 10 ? 200 : 4);
    const bool is_ascending = source_.generate_one_in(2);
    const uint64_t child_length =
        rows_ * max_size / (is_ascending ? 1 : source_.generate_between(1, 8));
    Bytes offsets;
    Bytes sizes;
    for (uint64_t row = 0; row < rows_; ++row) {
      const uint64_t size = random_.generate_index(std::min(max_size, child_length) + 1);
      const uint64_t offset =
          is_ascending ? row * max_size : random_.generate_index(child_length - size + 1);
      append(offsets, offset, width);
      append(sizes, is_corrupt_row(row) ? child_length - random_.generate_index(9) : size, width);
    }
    add_buffer(offsets);
    add_buffer(sizes);
    tree_->children.push_back(child(child_length).any(levels - 1));
    return finish(width == 8 ? "+vL" : "+vl");
  }

  void remove_validity() {
    tree_->buffers.clear();
    tree_->array.null_count = 0;
  }

  // Adds the type ids, appends them to `format`, and returns the child index of each row.
  Bytes add_type_ids(uint64_t child_count, std::string& format) {
    constexpr uint8_t kTypeIds[] = {5, 0, 127};
    for (uint64_t i = 0; i < child_count; ++i) {
      format += (i == 0 ? ':' : ',') + std::to_string(kTypeIds[i]);
    }
    Bytes child_indices(rows_);
    Bytes type_ids(rows_);
    const bool corrupts_type_id = random_.generate_index(2) == 0;
    for (uint64_t row = 0; row < rows_; ++row) {
      child_indices[row] = valid_[row] ? random_.generate_index(child_count) : 0;
      type_ids[row] = is_corrupt_row(row) && corrupts_type_id ? random_.generate_index(256)
                                                              : kTypeIds[child_indices[row]];
    }
    remove_validity();
    add_buffer(type_ids);
    return child_indices;
  }

  TreePtr sparse_union(int levels) {
    std::string format = "+us";
    const uint64_t child_count = source_.generate_between(1, 3);
    add_type_ids(child_count, format);
    for (uint64_t i = 0; i < child_count; ++i) add_field(levels);
    return finish(format);
  }

  // Offsets may skip rows of a child, and repeat them.
  TreePtr dense_union(int levels) {
    std::string format = "+ud";
    std::vector<uint64_t> last_offsets(source_.generate_between(1, 3));
    const bool has_unit_steps = source_.generate_one_in(2);
    Bytes offsets;
    uint64_t row = 0;
    for (const uint8_t index : add_type_ids(last_offsets.size(), format)) {
      last_offsets[index] += has_unit_steps ? 1 : random_.generate_index(3);
      append(offsets,
             last_offsets[index] ^ (is_corrupt_row(row++) ? 1 << random_.generate_index(32) : 0),
             4);
    }
    add_buffer(offsets);
    for (const uint64_t offset : last_offsets) {
      tree_->children.push_back(child(offset + 1).any(levels - 1));
    }
    return finish(format);
  }

  TreePtr runs(const std::function<TreePtr(uint64_t)>& make_values) {
    const char* format = kIntegers[source_.generate_between(rows_ < 30000 ? 1 : 2, 3)];
    const uint64_t max_length = source_.pick_value({1, 3, 20, 200});
    std::vector<uint64_t> ends;
    const uint64_t min_end = rows_ + source_.generate_index(3);
    for (uint64_t end = 0; end < min_end;) {
      ends.push_back(end += 1 + random_.generate_index(max_length));
    }
    if (options_.corrupts_rows && ends.size() > 1) {
      ends[random_.generate_index(ends.size() - 1)] += random_.generate_index(256) - 128;
    }
    Builder run_ends = child(ends.size(), kNoNulls);
    Bytes bytes(run_ends.offset_ * value_width(format));
    for (const uint64_t end : ends) append(bytes, end, value_width(format));
    run_ends.add_buffer(bytes);
    run_ends.tree_->array.null_count = 0;
    run_ends.tree_->schema.metadata = nullptr;
    tree_->children.push_back(run_ends.finish(format));
    TreePtr values = make_values(ends.size());
    while (!options_.is_unusual && values->format == "+r") values = make_values(ends.size());
    tree_->children.push_back(std::move(values));
    remove_validity();
    return finish("+r");
  }

  TreePtr finish(std::string format) {
    Tree& tree = *tree_;
    for (const TreePtr& child : tree.children) {
      tree.child_schemas.push_back(&child->schema);
      tree.child_arrays.push_back(&child->array);
    }
    tree.format = std::move(format);
    tree.name = "n" + std::to_string(random_.generate_index(1000));
    tree.schema.format = tree.format.c_str();
    tree.schema.name =
        options_.is_unusual && source_.generate_one_in(4) ? nullptr : tree.name.c_str();
    tree.schema.n_children = tree.array.n_children = static_cast<int64_t>(tree.children.size());
    tree.schema.children = tree.child_schemas.data();
    tree.schema.release = [](ArrowSchema* schema) { schema->release = nullptr; };
    tree.array.children = tree.child_arrays.data();
    tree.array.n_buffers = static_cast<int64_t>(tree.buffers.size());
    tree.array.buffers = tree.buffers.data();
    tree.array.release = release_tree;
    tree.array.private_data = &tree;
    if (tree.dictionary) {
      tree.schema.dictionary = &tree.dictionary->schema;
      tree.array.dictionary = &tree.dictionary->array;
    }
    return std::move(tree_);
  }

  InputSource& source_;
  harness::Random random_ = source_.make_random();  // For contents, which a fuzzer does not steer.
  TreeOptions options_;
  uint64_t offset_;
  uint64_t rows_;
  uint64_t corrupt_row_ =
      options_.corrupts_rows ? offset_ + random_.generate_index(rows_ - offset_ + 1) : ~0ULL;
  Flags valid_;
  TreePtr tree_ = std::make_unique<Tree>();
};

}  // namespace

std::string encode_metadata(const std::vector<std::string>& keys_and_values) {
  Bytes bytes;
  append(bytes, keys_and_values.size() / 2, 4);
  for (const std::string& text : keys_and_values) {
    append(bytes, text.size(), 4);
    bytes.insert(bytes.end(), text.begin(), text.end());
  }
  return {bytes.begin(), bytes.end()};
}

uint64_t random_row_count(InputSource& source) {
  if (source.generate_one_in(8)) return 64 * source.generate_index(4);
  if (source.generate_one_in(32)) return 5 * source.generate_index(256);
  return source.generate_index(source.generate_one_in(2) ? 10 : 150);
}

TreePtr random_tree(InputSource& source, uint64_t length, TreeOptions options) {
  return Builder(source, options, length).any(length < 200 ? kMaxLevels : 2);
}

TreePtr random_booleans(InputSource& source, uint64_t length, TreeOptions options) {
  const Builder::Nulls nulls = source.generate_one_in(3) ? Builder::kSomeNulls : Builder::kNoNulls;
  return Builder(source, options, length, nulls).booleans();
}

TreePtr random_mask(InputSource& source, uint64_t length, TreeOptions options) {
  if (source.generate_one_in(2)) return random_booleans(source, length, options);
  return Builder(source, options, length).mask(3);
}

TreePtr random_integers(InputSource& source, uint64_t length, TreeOptions options) {
  return Builder(source, options, length).integers();
}

TreePtr random_indices(InputSource& source, uint64_t length, uint64_t limit, TreeOptions options) {
  const Builder::Nulls nulls = limit == 0 ? Builder::kAllNulls : Builder::kSomeNulls;
  return Builder(source, options, length, nulls).indices(limit);
}

TreePtr random_index_lists(InputSource& source, uint64_t count, uint64_t limit,
                           TreeOptions options) {
  return Builder(source, options, count).lists([&](uint64_t length) {
    return random_indices(source, length, limit, options);
  });
}

}  // namespace tamis::arrow_test
// NOLINTEND(misc-no-recursion)
