//! The interface of arrow-rs's coalescer.

mod buffers;
mod builders;
mod pieces;
mod views;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, BooleanArray, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow_schema::{ArrowError, SchemaRef};

use self::builders::{Builder, Source, finish_columns, make_builder};
use super::filter::{check_mask_length, filter_batch, with_index_for};
use super::layouts::Result;
use super::{FilterBuilder, take_chunked, take_record_batch};
use crate::{Bits, Selection};

/// A larger target is reached by growing the buffers, so that `usize::MAX` can mean no limit.
const MAX_RESERVED_ROWS: usize = 1 << 20;

/// Appends rows to batches of a fixed size. A filter copies the selected rows straight to the
/// output batch.
///
/// A push that is rejected for its arguments changes nothing. If an offset overflows or an
/// allocation fails, a prefix of the pushed rows may have been appended, which ends at a completed
/// batch; every row of earlier pushes is preserved.
#[derive(Debug)]
pub struct BatchCoalescer {
    schema: SchemaRef,
    target_batch_size: usize,
    biggest_coalesce_batch_size: Option<usize>,
    builders: Vec<Box<dyn Builder>>,
    buffered_rows: usize,
    /// The value of `buffered_rows` after each append to the current batch.
    append_ends: Vec<usize>,
    completed: VecDeque<RecordBatch>,
}

impl BatchCoalescer {
    /// Every batch but the last will have `target_batch_size` rows, unless it is split by
    /// [`BatchCoalescer::finish_buffered_batch`]. A push is an error if `target_batch_size` is 0.
    pub fn new(schema: SchemaRef, target_batch_size: usize) -> Self {
        let capacity = target_batch_size.min(MAX_RESERVED_ROWS);
        let fields = schema.fields().iter();
        Self {
            builders: fields.map(|field| make_builder(field.data_type(), capacity)).collect(),
            schema,
            target_batch_size,
            biggest_coalesce_batch_size: None,
            buffered_rows: 0,
            append_ends: Vec::new(),
            completed: VecDeque::new(),
        }
    }

    /// A push of more than `limit` rows becomes a batch of its own, unless between 1 and `limit`
    /// rows are buffered. The default is `None`.
    pub fn with_biggest_coalesce_batch_size(mut self, limit: Option<usize>) -> Self {
        self.set_biggest_coalesce_batch_size(limit);
        self
    }

    /// See [`BatchCoalescer::with_biggest_coalesce_batch_size`].
    pub fn set_biggest_coalesce_batch_size(&mut self, limit: Option<usize>) {
        self.biggest_coalesce_batch_size = limit;
    }

    /// See [`BatchCoalescer::with_biggest_coalesce_batch_size`].
    pub fn biggest_coalesce_batch_size(&self) -> Option<usize> {
        self.biggest_coalesce_batch_size
    }

    /// The schema of the output batches.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Appends every row of `batch`.
    pub fn push_batch(&mut self, batch: RecordBatch) -> Result<()> {
        self.push_selection(&batch, Selection::new(Bits::all_set(batch.num_rows())))
    }

    /// Appends the rows that [`filter_record_batch`](super::filter_record_batch) would return.
    pub fn push_batch_with_filter(
        &mut self,
        batch: RecordBatch,
        filter: &BooleanArray,
    ) -> Result<()> {
        with_index_for(batch.columns(), &Selection::new(filter), |selection| {
            self.push_selection(&batch, *selection)
        })
    }

    /// Like [`BatchCoalescer::push_batch_with_filter`], with the mask of `filter_builder`.
    pub fn push_batch_with_filter_builder(
        &mut self,
        batch: RecordBatch,
        filter_builder: FilterBuilder,
    ) -> Result<()> {
        self.push_batch_with_filter(batch, &filter_builder.mask)
    }

    /// Appends the result of [`take_record_batch`].
    pub fn push_batch_with_indices(
        &mut self,
        batch: RecordBatch,
        indices: &dyn Array,
    ) -> Result<()> {
        self.push_batch(take_record_batch(&batch, indices)?)
    }

    /// Appends a row for each of `indices`, which are pairs of a batch index and a row index.
    pub fn push_batch_interleaved(
        &mut self,
        batches: &[RecordBatch],
        indices: &[(usize, usize)],
    ) -> Result<()> {
        if batches.is_empty() {
            let message = "push_batch_interleaved requires at least one input batch";
            return Err(ArrowError::InvalidArgumentError(message.into()));
        }
        batches.iter().try_for_each(|batch| self.check_schema(batch))?;
        let indices = flatten_indices(batches, indices)?;
        let take_column = |column| {
            let chunks = Vec::from_iter(batches.iter().map(|batch| batch.column(column).as_ref()));
            take_chunked(&chunks, &indices)
        };
        let columns = (0..self.builders.len()).map(take_column).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(indices.len()));
        self.push_batch(RecordBatch::try_new_with_options(batches[0].schema(), columns, &options)?)
    }

    /// The number of rows that are in no completed batch yet.
    pub fn get_buffered_rows(&self) -> usize {
        self.buffered_rows
    }

    /// Completes a batch of the buffered rows, if there are any. If together they overflow a
    /// column's dictionary keys, offsets or run ends, it completes several shorter batches.
    ///
    /// It never fails, and returns a `Result` to match arrow-rs.
    pub fn finish_buffered_batch(&mut self) -> Result<()> {
        let row_count = std::mem::take(&mut self.buffered_rows);
        if row_count == 0 {
            return Ok(());
        }
        let mut ranges = Vec::new();
        merge_appends(&mut self.builders, 0, &self.append_ends, &mut ranges);
        self.append_ends.clear();
        if ranges.len() == 1 {
            let columns = self.builders.iter_mut().map(|builder| builder.finish()).collect();
            // SAFETY: each builder has its field's type and the buffered rows.
            let batch = unsafe { RecordBatch::new_unchecked(self.schema(), columns, row_count) };
            self.completed.push_back(batch);
            return Ok(());
        }
        for (columns, rows) in finish_columns(&mut self.builders, &ranges).into_iter().zip(ranges) {
            // SAFETY: each column has its field's type and this range of the buffered rows.
            let batch = unsafe { RecordBatch::new_unchecked(self.schema(), columns, rows.len()) };
            self.completed.push_back(batch);
        }
        Ok(())
    }

    /// Whether there is no buffered row and no completed batch.
    pub fn is_empty(&self) -> bool {
        self.buffered_rows == 0 && !self.has_completed_batch()
    }

    /// Whether [`BatchCoalescer::next_completed_batch`] would return a batch.
    pub fn has_completed_batch(&self) -> bool {
        !self.completed.is_empty()
    }

    /// Removes and returns the oldest completed batch.
    pub fn next_completed_batch(&mut self) -> Option<RecordBatch> {
        self.completed.pop_front()
    }

    /// The bytes that the buffered rows and the completed batches retain.
    pub fn size(&self) -> usize {
        let get_size = |builder: &dyn Builder| size_of_val(builder) + builder.get_size();
        let builders = self.builders.iter().map(|builder| get_size(builder.as_ref()));
        let batches = self.completed.iter().map(RecordBatch::get_array_memory_size);
        builders.chain(batches).sum::<usize>()
            + size_of_val(&self.builders[..])
            + self.append_ends.capacity() * size_of::<usize>()
            + self.completed.capacity() * size_of::<RecordBatch>()
    }

    fn push_selection(&mut self, batch: &RecordBatch, mut selection: Selection) -> Result<()> {
        check_mask_length(&selection, batch.num_rows())?;
        let selected_count = selection.count();
        if selected_count == 0 {
            return Ok(());
        }
        self.check_schema(batch)?;
        if let Some(limit) = self.biggest_coalesce_batch_size
            && selected_count > limit
            && !(1..=limit).contains(&self.buffered_rows)
        {
            let filtered = filter_batch(batch, &selection)?;
            self.finish_buffered_batch()?;
            self.completed.push_back(filtered);
            return Ok(());
        }
        if self.target_batch_size == 0 {
            return Err(ArrowError::InvalidArgumentError(
                "target_batch_size must be positive, got 0".into(),
            ));
        }
        while selection.count() != 0 {
            let head = selection.split(self.target_batch_size - self.buffered_rows);
            let previous_rows = self.buffered_rows;
            if let Err(error) = self.append_rows(batch, &head, selected_count) {
                self.builders.iter_mut().for_each(|builder| builder.truncate(previous_rows));
                self.buffered_rows = previous_rows;
                return Err(error);
            }
        }
        Ok(())
    }

    /// Appends `head`, which fits the current batch, and is part of a push of `selected_count`
    /// rows.
    fn append_rows(
        &mut self,
        batch: &RecordBatch,
        head: &Selection,
        selected_count: usize,
    ) -> Result<()> {
        let fraction = head.count() as f64 / selected_count as f64;
        for (builder, column) in self.builders.iter_mut().zip(batch.columns()) {
            builder.append(Source { array: column.as_ref(), selection: head, fraction })?;
        }
        self.buffered_rows += head.count();
        self.append_ends.push(self.buffered_rows);
        if self.buffered_rows == self.target_batch_size {
            self.finish_buffered_batch()?;
        }
        Ok(())
    }

    fn check_schema(&self, batch: &RecordBatch) -> Result<()> {
        if Arc::ptr_eq(batch.schema_ref(), &self.schema) {
            return Ok(());
        }
        let (fields, column_count) = (self.schema.fields(), batch.num_columns());
        if column_count != fields.len() {
            return Err(ArrowError::InvalidArgumentError(format!(
                "Batch has {column_count} columns but BatchCoalescer expects {}",
                fields.len()
            )));
        }
        for (field, column) in fields.iter().zip(batch.columns()) {
            let (actual, expected) = (column.data_type(), field.data_type());
            if !actual.equals_datatype(expected) {
                return Err(ArrowError::InvalidArgumentError(format!(
                    "the data type of column '{}' ({actual}) must equal the schema's ({expected})",
                    field.name()
                )));
            }
        }
        Ok(())
    }
}

/// Merges the consecutive appends that begin at row `start` and end at `ends`, and adds their rows
/// to `ranges`. Appends that cannot be merged are bisected, so a row is copied O(log n) times.
fn merge_appends(
    builders: &mut [Box<dyn Builder>],
    start: usize,
    ends: &[usize],
    ranges: &mut Vec<Range<usize>>,
) {
    let rows = start..ends[ends.len() - 1];
    if builders.iter_mut().all(|builder| builder.merge_pieces(rows.clone()).is_ok())
        || ends.len() == 1
    {
        ranges.push(rows);
        return;
    }
    let (first_half, second_half) = ends.split_at(ends.len() / 2);
    merge_appends(builders, start, first_half, ranges);
    merge_appends(builders, first_half[first_half.len() - 1], second_half, ranges);
}

/// Converts pairs of a batch index and a row index to row indices from the start of `batches`.
fn flatten_indices(batches: &[RecordBatch], indices: &[(usize, usize)]) -> Result<UInt64Array> {
    let mut end = 0;
    let ranges = Vec::from_iter(batches.iter().map(|batch| {
        end += batch.num_rows();
        end - batch.num_rows()..end
    }));
    let flatten_index = |(position, &(batch, row)): (usize, &(usize, usize))| {
        let index = ranges.get(batch).and_then(|range| range.clone().nth(row));
        index.map(|index| index as u64).ok_or_else(|| {
            ArrowError::ComputeError(format!(
                "indices[{position}] ({batch}, {row}) is out of bounds"
            ))
        })
    };
    Ok(indices.iter().enumerate().map(flatten_index).collect::<Result<Vec<_>>>()?.into())
}
