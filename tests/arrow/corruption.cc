#include "tests/arrow/corruption.h"

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "tests/arrow/reading.h"

namespace tamis::arrow_test {
namespace {

using Defects = std::vector<std::function<void()>>;

void set_to_minus_one(const void* buffer, int64_t index, int64_t width) {
  std::memset(static_cast<char*>(const_cast<void*>(buffer)) + index * width, 0xFF, width);
}

// The length that `parent`, which is not empty, requires of each child.
int64_t get_required_child_length(Tree& parent) {
  const int64_t row_count = parent.array.offset + parent.array.length;
  if (parent.format == "+s" || parent.format.starts_with("+us")) return row_count;
  if (parent.format.starts_with("+ud") || parent.format.starts_with("+v")) return 0;
  if (parent.format == "+r") return 1;
  if (parent.format.starts_with("+w:")) return row_count * std::stoi(parent.format.substr(3));
  return offset_at(parent, parent.array.length);
}

// The defects that depend on the layout of `tree`, which is not empty.
void add_layout_defects(Tree& tree, Defects& defects) {
  const std::string& format = tree.format;
  const bool is_strings = format.find_first_of("uUzZ") == 0;
  if (is_strings || format == "+l" || format == "+L" || format == "+m") {
    const int64_t width = format.find_first_of("UZL") == std::string::npos ? 4 : 8;
    for (const int64_t row : {int64_t{0}, tree.array.length}) {
      defects.emplace_back([&tree, row, width] {
        set_to_minus_one(tree.buffers[1], tree.array.offset + row, width);
      });
    }
  }
  if (is_strings && offset_at(tree, tree.array.length) != 0) {
    defects.emplace_back([&tree] { tree.buffers[2] = nullptr; });
  }
  if (format.starts_with('v') && tree.buffers.size() > 3) {
    defects.emplace_back([&tree] { set_to_minus_one(tree.buffers.back(), 0, 8); });
    defects.emplace_back([&tree] { tree.buffers.back() = nullptr; });
  }
  if (format.starts_with("+v")) defects.emplace_back([&tree] { tree.buffers[2] = nullptr; });
  if (format.starts_with("+u")) {
    defects.emplace_back([&tree] { tree.buffers[0] = nullptr; });
    defects.emplace_back([&tree] { tree.schema.format = (tree.format += ",5").c_str(); });
    defects.emplace_back([&tree] { tree.schema.format = (tree.format += ",6").c_str(); });
  }
  if (format == "+r") {
    Tree& run_ends = *tree.children[0];
    defects.emplace_back([&run_ends] { run_ends.schema.format = "c"; });
    defects.emplace_back([&run_ends] {
      set_to_minus_one(run_ends.buffers[1], run_ends.array.offset + run_ends.array.length - 1,
                       static_cast<int64_t>(value_width(run_ends.format)));
    });
  }
  if (format == "+m") {
    Tree& entries = *tree.children[0];
    defects.emplace_back([&entries] { entries.schema.n_children = entries.array.n_children = 1; });
  }
  for (ArrowArray* child : tree.child_arrays) {
    if (const int64_t length = get_required_child_length(tree); length != 0) {
      defects.emplace_back([child, length] {
        child->length = length - 1;
        child->null_count = -1;
      });
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): columns are trees
void add_defects(InputSource& source, Tree& tree, Defects& defects) {
  const Defects generic_defects = {
      [&tree] { tree.array.null_count = -2; },
      [&tree] { tree.array.n_buffers = -1; },
      [&tree] { tree.array.release = nullptr; },
      [&tree] { tree.schema.format = "w:"; },
  };
  defects.push_back(generic_defects[source.generate_index(generic_defects.size())]);
  if (tree.array.length != 0) add_layout_defects(tree, defects);
  for (const TreePtr& child : tree.children) add_defects(source, *child, defects);
  if (tree.dictionary) add_defects(source, *tree.dictionary, defects);
}

}  // namespace

void corrupt_structure(InputSource& source, Tree& root) {
  Defects defects;
  add_defects(source, root, defects);
  defects[source.generate_index(defects.size())]();
}

}  // namespace tamis::arrow_test
