//! The interface of arrow-rs's filter.

mod arrays;

use std::ops::Deref;

use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType};

use self::arrays::select_nulls;
pub(super) use self::arrays::{Items, select_array};
use super::layouts::{Result, map_columns};
use crate::Selection;

/// The rows of `values` where `predicate` is true and not null. `predicate` may be shorter than
/// `values`, whose remaining rows are not selected.
///
/// The output shares dictionaries, view data and the items of list views with `values`. It shares
/// every buffer if all rows are selected, and none if no row is.
pub fn filter(values: &dyn Array, predicate: &BooleanArray) -> Result<ArrayRef> {
    with_index_for(&[values], &Selection::new(predicate), |selection| {
        filter_array(values, selection)
    })
}

/// Like [`filter`], on each column.
pub fn filter_record_batch(
    record_batch: &RecordBatch,
    predicate: &BooleanArray,
) -> Result<RecordBatch> {
    with_index_for(record_batch.columns(), &Selection::new(predicate), |selection| {
        filter_batch(record_batch, selection)
    })
}

/// Builds a [`FilterPredicate`].
#[derive(Debug)]
pub struct FilterBuilder {
    pub(super) mask: BooleanArray,
    is_optimized: bool,
}

impl FilterBuilder {
    /// Selects the rows where `filter` is true and not null.
    pub fn new(filter: &BooleanArray) -> Self {
        Self { mask: filter.clone(), is_optimized: false }
    }

    /// Has no effect: the mask is always counted, since that pass also analyses it.
    ///
    /// # Safety
    /// arrow-rs requires `count` to equal the number of selected rows. This crate does not.
    pub unsafe fn with_count(self, _count: usize) -> Self {
        self
    }

    /// Builds an index of the selected rows or runs, if that makes each filter faster.
    pub fn optimize(self) -> Self {
        Self { is_optimized: true, ..self }
    }

    /// Whether [`FilterBuilder::optimize`] pays even for one array of `data_type`.
    pub fn is_optimize_beneficial(data_type: &DataType) -> bool {
        arrow_select::filter::FilterBuilder::is_optimize_beneficial(data_type)
    }

    /// Analyses the mask.
    pub fn build(self) -> FilterPredicate {
        let (mut selection, mut index) = (Selection::new(&self.mask), Vec::new());
        if self.is_optimized {
            selection.build_index(&mut index);
        }
        // SAFETY: the predicate owns the heap memory that the selection borrows, which does not
        // move or change, and lends the selection only for its own lifetime.
        let selection = unsafe { Selection::from_raw(selection.raw) };
        FilterPredicate { selection, _mask: self.mask, _index: index }
    }
}

/// A mask that is analysed once, for any number of arrays and batches.
#[derive(Debug)]
pub struct FilterPredicate {
    selection: Selection<'static>,
    _mask: BooleanArray,
    _index: Vec<u8>,
}

impl FilterPredicate {
    /// Like [`filter`].
    pub fn filter(&self, values: &dyn Array) -> Result<ArrayRef> {
        filter_array(values, &self.selection)
    }

    /// Like [`filter_record_batch`].
    pub fn filter_record_batch(&self, record_batch: &RecordBatch) -> Result<RecordBatch> {
        filter_batch(record_batch, &self.selection)
    }

    /// The number of selected rows.
    pub fn count(&self) -> usize {
        self.selection.count()
    }

    /// The selected rows of `nulls`, unless none of them is null.
    ///
    /// # Panics
    /// If `nulls` has a null and is shorter than the mask, or memory is exhausted.
    pub fn filter_nulls(&self, nulls: Option<&NullBuffer>) -> Option<NullBuffer> {
        let nulls = nulls.filter(|nulls| nulls.null_count() != 0)?;
        let (length, mask_length) = (nulls.len(), self.selection.row_count());
        assert!(
            length >= mask_length,
            "nulls.len() >= self.filter.len() is required, got {length} and {mask_length}"
        );
        if selects_all(&self.selection) {
            return Some(nulls.slice(0, mask_length)).filter(|nulls| nulls.null_count() != 0);
        }
        select_nulls(Some(nulls), &self.selection).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The selection, for the functions on slices.
    pub fn selection(&self) -> Selection<'_> {
        self.selection
    }
}

/// Whether filtering `array` takes more than one pass over the selection.
fn is_index_beneficial(array: &dyn Array) -> bool {
    use DataType::*;
    array.null_count() != 0
        || matches!(
            array.data_type(),
            Utf8 | LargeUtf8
                | Binary
                | LargeBinary
                | Struct(_)
                | Union(..)
                | ListView(_)
                | LargeListView(_)
        )
}

/// Calls `function` with `selection`, which is indexed if that pays for `columns`.
#[inline]
pub(super) fn with_index_for<'a, R>(
    columns: &[impl Deref<Target = dyn Array + 'a>],
    selection: &Selection,
    function: impl FnOnce(&Selection) -> R,
) -> R {
    match columns {
        [column] if !is_index_beneficial(&**column) => function(selection),
        _ => selection.with_index(function),
    }
}

/// False for an empty mask, since the input may be a slice of a large array.
fn selects_all(selection: &Selection) -> bool {
    selection.count() == selection.row_count() && selection.count() != 0
}

#[inline]
pub(super) fn check_mask_length(selection: &Selection, row_count: usize) -> Result<()> {
    let length = selection.row_count();
    if length <= row_count {
        return Ok(());
    }
    // Callers of arrow-rs match on this text.
    Err(ArrowError::InvalidArgumentError(format!(
        "Filter predicate of length {length} is larger than target array of length {row_count}"
    )))
}

fn filter_array(values: &dyn Array, selection: &Selection) -> Result<ArrayRef> {
    check_mask_length(selection, values.len())?;
    if selects_all(selection) {
        return Ok(values.slice(0, selection.count()));
    }
    select_array(values, selection, Items::Shared)
}

pub(super) fn filter_batch(batch: &RecordBatch, selection: &Selection) -> Result<RecordBatch> {
    if selects_all(selection) && selection.count() == batch.num_rows() {
        return Ok(batch.clone());
    }
    let columns = map_columns(batch.columns(), |column| filter_array(column, selection))?;
    // SAFETY: each column has its input's type and the selected row count, and gains no null.
    Ok(unsafe { RecordBatch::new_unchecked(batch.schema(), columns, selection.count()) })
}
