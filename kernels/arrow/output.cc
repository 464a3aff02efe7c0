#include "kernels/arrow/output.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/arrow/error_context.h"
#include "kernels/arrow/metadata.h"
#include "kernels/base/array.h"
#include "kernels/base/error.h"
#include "kernels/count/api.h"

namespace tamis::arrow {
namespace {

// Stored at the start of an array's allocation.
struct Attachments {
  void* memory;
  SharedInput* input;
  void* last_block;  // starts with a BlockHeader
};

struct BlockHeader {
  void* previous_block;
};

Attachments& get_attachments(const ArrowArray& array) {
  return *static_cast<Attachments*>(array.private_data);
}

template <class T>
T* advance_cursor(uint8_t*& cursor, uint64_t count) {
  auto* items = reinterpret_cast<T*>(cursor);
  cursor += count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  return items;
}

template <class Struct>
uint64_t get_descendants_size(int64_t child_count, bool has_dictionary) {
  return static_cast<uint64_t>(child_count) * (sizeof(void*) + sizeof(Struct)) +
         (has_dictionary ? sizeof(Struct) : 0);
}

template <class Struct>
void create_descendants(Struct* parent, int64_t child_count, bool has_dictionary,
                        uint8_t*& cursor) {
  parent->n_children = child_count;
  if (child_count != 0)
    parent->children = advance_cursor<Struct*>(cursor, static_cast<uint64_t>(child_count));
  TAMIS_ROLLED
  for (int64_t i = 0; i < child_count; ++i) {
    parent->children[i] = advance_cursor<Struct>(cursor, 1);
    parent->children[i]->release = nullptr;
  }
  if (has_dictionary) {
    parent->dictionary = advance_cursor<Struct>(cursor, 1);
    parent->dictionary->release = nullptr;
  }
}

template <class Struct>
void release_tree(Struct* parent) {
  for (int64_t i = 0; i < parent->n_children; ++i) release_struct(parent->children[i]);
  release_struct(parent->dictionary);
  deallocate_inline(parent->private_data);
  parent->release = nullptr;
}

void release_array(ArrowArray* array) {
  const Attachments attached = get_attachments(*array);
  if (attached.last_block != nullptr) deallocate_attached(array, nullptr);
  release_tree(array);
  deallocate_inline(attached.memory);
  if (attached.input != nullptr) release_input(attached.input);
}

// Most formats have one character, and many names none, so these two functions avoid calls for
// them.
TAMIS_INLINE uint64_t get_string_size(const char* text) {
  if (text == nullptr) return 0;
  if (text[0] == '\0') return 1;
  return text[1] == '\0' ? 2 : std::strlen(text) + 1;
}

TAMIS_INLINE const char* append_copy(uint8_t*& cursor, const char* bytes, uint64_t size) {
  if (bytes == nullptr) return nullptr;
  char* copy = advance_cursor<char>(cursor, size);
  if (size > 2) return static_cast<char*>(std::memcpy(copy, bytes, size));
  copy[0] = bytes[0];
  copy[size - 1] = '\0';
  return copy;
}

// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
[[gnu::noinline]] tamis_status copy_descendants(const tamis_allocator& allocator,
                                                const ArrowSchema& source, ArrowSchema* out,
                                                tamis_error* error) {
  for (int64_t i = 0; i < source.n_children; ++i) {
    const tamis_status status =
        copy_schema(allocator, *source.children[i], out->children[i], error);
    if (status != TAMIS_OK)
      return add_child_context(source, static_cast<uint64_t>(i), status, error);
  }
  if (source.dictionary == nullptr) return TAMIS_OK;
  const tamis_status status = copy_schema(allocator, *source.dictionary, out->dictionary, error);
  return status == TAMIS_OK ? status : add_error_context("dictionary", status, error);
}

}  // namespace

tamis_status create_array(const tamis_allocator& allocator, const ArrayShape& shape,
                          ArrowArray* out, tamis_error* error) {
  const uint64_t buffer_count = std::max<uint64_t>(static_cast<uint64_t>(shape.buffer_count), 3);
  const uint64_t header_size =
      align_size(sizeof(Attachments) + buffer_count * sizeof(void*) +
                 get_descendants_size<ArrowArray>(shape.child_count, shape.has_dictionary));
  uint8_t* block = allocate_inline(
      allocator,
      header_size + shape.buffer_sizes[0] + shape.buffer_sizes[1] + shape.buffer_sizes[2],
      "out.array", error);
  if (block == nullptr) return TAMIS_NO_MEMORY;

  uint8_t* cursor = block;
  *out = {};
  out->length = static_cast<int64_t>(shape.length);
  out->n_buffers = shape.buffer_count;
  out->release = release_array;
  out->private_data = block;
  *advance_cursor<Attachments>(cursor, 1) = {};
  const void** buffers = out->buffers = advance_cursor<const void*>(cursor, buffer_count);
  create_descendants(out, shape.child_count, shape.has_dictionary, cursor);

  cursor = block + header_size;
  TAMIS_UNROLL
  for (uint64_t i = 0; i < 3; ++i) {
    const uint64_t size = shape.buffer_sizes[i];
    buffers[i] = size == 0 ? nullptr : advance_cursor<uint8_t>(cursor, size);
    // A consumer that copies whole cache lines must not copy uninitialized memory.
    if (size != 0) std::memset(cursor - kAlignment, 0, kAlignment);
  }
  TAMIS_ROLLED
  for (uint64_t i = 3; i < buffer_count; ++i) buffers[i] = nullptr;
  return TAMIS_OK;
}

tamis_status create_flat_array(const tamis_allocator& allocator, tamis_type type, uint64_t width,
                               uint64_t length, uint64_t byte_count, ArrowArray* out,
                               FlatBuffers* buffers, tamis_error* error) {
  const uint64_t bitmap_size = pad_size(length / 8);
  const bool has_views = type == TAMIS_BINARY_VIEW;
  ArrayShape shape = {length, 2, 0, false, {bitmap_size, bitmap_size}};
  if (is_string(type)) {
    const uint64_t offset_width = type == TAMIS_BINARY ? 4 : 8;
    width = has_views ? sizeof(StringView) : offset_width;
    shape.buffer_count = has_views ? 4 : 3;
    shape.buffer_sizes[1] = pad_size(width * (length + 1));
    shape.buffer_sizes[2] = pad_size(byte_count) + (has_views ? kAlignment : 0);
  } else if (type == TAMIS_NULL) {
    shape = {length, 0, 0, false, {}};
  } else if (type != TAMIS_BOOLEAN) {
    shape.buffer_sizes[1] = pad_size(length * width);
  }
  if (const tamis_status status = create_array(allocator, shape, out, error)) return status;
  *buffers = {};
  if (type == TAMIS_NULL) {
    out->null_count = out->length;
    return TAMIS_OK;
  }
  *buffers = {get_mutable_buffer(*out, 0), get_mutable_buffer(*out, 1),
              is_string(type) ? get_mutable_buffer(*out, 2) : nullptr};
  if (has_views) {
    // The size of the data buffer precedes it.
    out->buffers[3] = std::memset(buffers->bytes, 0, kAlignment);
    store(buffers->bytes, 0, byte_count);
    out->buffers[2] = buffers->bytes += kAlignment;
  }
  return TAMIS_OK;
}

void update_null_count(ArrowArray* array) {
  if (array->buffers[0] == nullptr) return;
  const uint64_t valid_count =
      tamis_count({get_mutable_buffer(*array, 0), static_cast<uint64_t>(array->offset)},
                  static_cast<uint64_t>(array->length));
  array->null_count = array->length - static_cast<int64_t>(valid_count);
  if (array->null_count == 0) array->buffers[0] = nullptr;
}

void attach_memory(ArrowArray* array, void* memory) { get_attachments(*array).memory = memory; }

void* get_attached_memory(const ArrowArray& array) { return get_attachments(array).memory; }

uint8_t* allocate_attached(const tamis_allocator& allocator, uint64_t size, const char* purpose,
                           ArrowArray* array, tamis_error* error) {
  uint8_t* block = allocate(allocator, kAlignment + size, purpose, error);
  if (block == nullptr) return nullptr;
  store(block, 0, BlockHeader{std::exchange(get_attachments(*array).last_block, block)});
  return block + kAlignment;
}

void deallocate_attached(ArrowArray* array, void* last_block) {
  void*& block = get_attachments(*array).last_block;
  while (block != last_block)
    deallocate(std::exchange(block, load<BlockHeader>(block).previous_block));
}

void* get_last_attached_block(const ArrowArray& array) { return get_attachments(array).last_block; }

// Outputs are still private to the call, so this needs no atomic.
void attach_input(ArrowArray* array, SharedInput* input) {
  get_attachments(*array).input = input;
  ++input->reference_count;
}

void release_input(SharedInput* input) {
  if (__atomic_sub_fetch(&input->reference_count, 1, __ATOMIC_ACQ_REL) != 0) return;
  release_struct(&input->array);
  deallocate(input);
}

// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
tamis_status copy_schema(const tamis_allocator& allocator, const ArrowSchema& source,
                         ArrowSchema* out, tamis_error* error) {
  Metadata metadata;
  if (source.metadata != nullptr) {
    if (const tamis_status status = parse_metadata(source.metadata, &metadata, error))
      return status;
  }
  const uint64_t format_size = get_string_size(source.format);
  const uint64_t name_size = get_string_size(source.name);
  const bool has_dictionary = source.dictionary != nullptr;
  const uint64_t size = get_descendants_size<ArrowSchema>(source.n_children, has_dictionary) +
                        metadata.size + format_size + name_size;
  uint8_t* cursor = allocate_inline(allocator, size, "out.schema", error);
  if (cursor == nullptr) return TAMIS_NO_MEMORY;

  *out = {};
  out->flags = source.flags;
  out->release = release_tree<ArrowSchema>;
  out->private_data = cursor;
  create_descendants(out, source.n_children, has_dictionary, cursor);
  out->metadata = append_copy(cursor, source.metadata, metadata.size);  // first, to align its count
  out->format = append_copy(cursor, source.format, format_size);
  out->name = append_copy(cursor, source.name, name_size);
  return source.n_children == 0 && !has_dictionary
             ? TAMIS_OK
             : copy_descendants(allocator, source, out, error);
}

tamis_status create_struct_schema(const tamis_allocator& allocator, const char* name,
                                  int64_t child_count, ArrowSchema* out, tamis_error* error) {
  const uint64_t size = get_descendants_size<ArrowSchema>(child_count, false);
  uint8_t* cursor = allocate_inline(allocator, size, "out.schema", error);
  if (cursor == nullptr) return TAMIS_NO_MEMORY;
  *out = {"+s", name, nullptr, 0, 0, nullptr, nullptr, release_tree<ArrowSchema>, cursor};
  create_descendants(out, child_count, false, cursor);
  return TAMIS_OK;
}

}  // namespace tamis::arrow
