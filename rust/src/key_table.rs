use std::ops::Range;
use std::{iter, mem, ptr};

use crate::aggregates::GLOBAL_ALLOCATOR;
use crate::buffers::{allocate_exact, append_elements};
use crate::error::call;
use crate::{KeyBatch, KeyType, Result, UniqueKeys, sys};

/// The id of a row that the mask drops, or whose key a lookup does not find.
pub const NO_GROUP: u32 = sys::TAMIS_NO_GROUP;

/// Settings of a [`KeyTable`].
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyTableOptions {
    /// Of the hash. Use a random one if keys are untrusted; ids do not depend on it.
    pub seed: u64,
    /// More groups are an overflow error. 0 means 2^31 - 1.
    pub max_group_count: usize,
}

/// Maps keys to dense group ids, in order of first appearance. A method that fails changes nothing.
///
/// ```
/// use tamis::{KeyBatch, KeyColumn, KeyTable, KeyType};
///
/// let mut table = KeyTable::new(&[KeyType::of::<i64>()], Default::default())?;
/// let mut ids = Vec::new();
/// table.insert(&KeyBatch::new(&[KeyColumn::from_values(&[70_i64, -5, 70])], 3), &mut ids)?;
/// assert_eq!(ids, [0, 1, 0]);
/// assert_eq!(table.read_keys(0..2)?[0].get_values::<i64>(), [70, -5]);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Debug)]
pub struct KeyTable {
    raw: *mut sys::tamis_key_table,
    types: Vec<KeyType>,
}

// SAFETY: it owns the table, which only methods on `&mut self` write.
unsafe impl Send for KeyTable {}
// SAFETY: as above.
unsafe impl Sync for KeyTable {}

impl KeyTable {
    /// Starts with no groups.
    pub fn new(types: &[KeyType], options: KeyTableOptions) -> Result<Self> {
        let options = sys::tamis_key_table_options {
            allocator: GLOBAL_ALLOCATOR,
            seed: options.seed,
            max_group_count: options.max_group_count as _,
            cleared_hash_bits: 0,
        };
        let (raw_types, count) = (types.as_ptr().cast(), types.len() as _);
        let mut raw = ptr::null_mut();
        // SAFETY: KeyType is transparent.
        call(|error| unsafe {
            sys::tamis_key_table_create(raw_types, count, &options, &mut raw, error)
        })?;
        Ok(Self { raw, types: types.to_vec() })
    }

    fn get_statistics(&self) -> sys::tamis_key_table_statistics {
        // SAFETY: the table is live.
        unsafe { sys::tamis_key_table_get_statistics(self.raw) }
    }

    /// The number of groups.
    pub fn group_count(&self) -> usize {
        self.get_statistics().group_count as _
    }

    /// The bytes that it has allocated.
    pub fn memory_size(&self) -> usize {
        self.get_statistics().byte_count as usize + size_of_val(&*self.types)
    }

    /// Appends the id of each row to `ids`, and adds a group for each new key.
    pub fn insert(&mut self, batch: &KeyBatch, ids: &mut Vec<u32>) -> Result<()> {
        // SAFETY: the batch borrows its buffers, and success initializes an id for each row.
        unsafe {
            append_elements(ids, batch.0.length as _, |out| {
                call(|error| sys::tamis_key_table_insert(self.raw, &batch.0, out.cast(), error))
            })
        }
    }

    /// The same, but a new key gets [`NO_GROUP`].
    pub fn lookup(&mut self, batch: &KeyBatch, ids: &mut Vec<u32>) -> Result<()> {
        // SAFETY: as in `insert`.
        unsafe {
            append_elements(ids, batch.0.length as _, |out| {
                call(|error| sys::tamis_key_table_lookup(self.raw, &batch.0, out.cast(), error))
            })
        }
    }

    /// Inserts the keys of `source`, and returns the id here of each of its groups.
    pub fn merge(&mut self, source: &Self) -> Result<Vec<u32>> {
        let (mut mapping, count) = (Vec::new(), source.group_count());
        // SAFETY: both tables are live, and success initializes an id for each group of `source`.
        unsafe {
            append_elements(&mut mapping, count, |out| {
                call(|error| {
                    sys::tamis_key_table_merge(self.raw, source.raw, out.cast(), count as _, error)
                })
            })?;
        }
        Ok(mapping)
    }

    /// The keys of `groups`, for each column.
    pub fn read_keys(&self, groups: Range<usize>) -> Result<Vec<UniqueKeys>> {
        let (first, count, column_count) = (groups.start as _, groups.len(), self.types.len() as _);
        // SAFETY: zero is valid for every field.
        let empty: sys::tamis_key_output = unsafe { mem::zeroed() };
        let mut outputs: Vec<_> = (self.types.iter())
            .map(|column| sys::tamis_key_output { r#type: column.0.r#type, ..empty })
            .collect();
        let call_with_outputs = |function: ReadFunction, outputs: &mut [_]| {
            // SAFETY: there is an output for each column, with the buffers that `function` needs.
            call(|error| unsafe {
                function(self.raw, first, count as _, outputs.as_mut_ptr(), column_count, error)
            })
        };
        call_with_outputs(sys::tamis_key_table_measure_keys, &mut outputs)?;
        let columns = iter::zip(&self.types, &mut outputs)
            .map(|(key_type, output)| allocate_output(key_type.get_data_size(count), count, output))
            .collect::<Result<_>>()?;
        call_with_outputs(sys::tamis_key_table_read_keys, &mut outputs)?;
        Ok(columns)
    }

    /// Removes the first `group_count` groups and returns their keys. The other ids decrease.
    pub fn emit(&mut self, group_count: usize) -> Result<Vec<UniqueKeys>> {
        let keys = self.read_keys(0..group_count)?;
        // SAFETY: the table is live.
        call(|error| unsafe {
            sys::tamis_key_table_emit(self.raw, group_count as _, ptr::null_mut(), 0, error)
        })?;
        Ok(keys)
    }
}

impl Drop for KeyTable {
    fn drop(&mut self) {
        // SAFETY: the table is live, and is not used again.
        unsafe { sys::tamis_key_table_destroy(self.raw) }
    }
}

type ReadFunction = unsafe extern "C" fn(
    *const sys::tamis_key_table,
    u64,
    u64,
    *mut sys::tamis_key_output,
    u64,
    *mut sys::tamis_error,
) -> sys::tamis_status;

fn allocate_zeroed<T: Clone + Default>(count: usize) -> Result<Vec<T>> {
    let mut values = allocate_exact(count)?;
    values.resize(count, T::default());
    Ok(values)
}

/// Allocates the buffers that a measured `output` needs, and points it at them.
fn allocate_output(
    data_size: usize,
    group_count: usize,
    output: &mut sys::tamis_key_output,
) -> Result<UniqueKeys> {
    let mut keys = UniqueKeys {
        data: allocate_zeroed(data_size.div_ceil(size_of::<u128>()))?,
        data_size,
        bytes: allocate_zeroed(output.byte_count as _)?,
        validity: None,
    };
    output.data = keys.data.as_mut_ptr().cast();
    output.bytes = keys.bytes.as_mut_ptr().cast();
    output.byte_capacity = output.byte_count;
    if output.null_count != 0 {
        output.validity.data =
            keys.validity.insert(allocate_zeroed(group_count.div_ceil(8))?).as_mut_ptr();
    }
    Ok(keys)
}
