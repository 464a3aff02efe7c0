//! The functions on slices, for the types of //bench:breadth. Outputs that the caller provides are
//! reused.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, UInt64Type};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Float64Array, Int32Array, UInt32Array, UInt64Array,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, OffsetBuffer};
use tamis::{Bits, BitsMut, Groups, Result, Sum, SumOptions, Totals};
use task::arrow_rs::emit_array;
use task::{Sink, Task};

use crate::{Batches, get_options};

// These leak the small header of an array. Its buffers belong to the workload, which outlives a task.

fn view_buffer<T: ArrowNativeType>(array: &ArrayRef, index: usize) -> &'static [T] {
    Box::leak(Box::new(array.to_data())).buffer(index)
}

fn view_bits(array: &ArrayRef) -> Bits<'static> {
    Box::leak(Box::new(array.as_boolean().clone()))
        .values()
        .into()
}

fn view_validity(array: &ArrayRef) -> Option<Bits<'static>> {
    tamis::arrow::validity(&**Box::leak(Box::new(array.clone())))
}

fn copy_bits(bytes: &[u8], length: usize) -> BooleanBuffer {
    BooleanBuffer::new(bytes.into(), 0, length)
}

fn emit(sink: &Sink, array: impl Array + 'static) {
    emit_array(sink, Arc::new(array));
}

fn emit_totals(sink: &Sink, totals: Totals<f64>) {
    emit(sink, Float64Array::from_iter(totals.iter()));
}

fn prepare_bitmaps(operation: &str, batches: &Batches) -> Option<Box<Task>> {
    let inputs = || batches.iter().map(|(a, b)| (view_bits(a), view_bits(b)));
    macro_rules! count {
        ($step:expr) => {
            Task::new(inputs(), $step, Sink::emit_number)
        };
    }
    let length = batches.iter().map(|(bits, _)| bits.len()).max()?;
    let write_bits = |step: fn(Bits, Bits, BitsMut) -> Result<usize>| {
        let is_compress = operation == "compress_bits";
        Task::with_state(
            vec![0; length / 8 + 1],
            inputs(),
            move |out, &(a, b)| (step(a, b, BitsMut::new(out, 0).unwrap()).unwrap(), a.len()),
            move |sink, out, (count, length)| {
                emit(
                    sink,
                    BooleanArray::from(copy_bits(out, if is_compress { count } else { length })),
                );
            },
        )
    };
    let count_segments = |step: fn(Bits, &[i32]) -> Result<Vec<i32>>| {
        Task::new(
            batches
                .iter()
                .map(|(bits, offsets)| (view_bits(bits), view_buffer(offsets, 0))),
            move |&(bits, offsets)| step(bits, offsets).unwrap(),
            |sink, counts| emit(sink, Int32Array::from(counts)),
        )
    };
    let has_int32_offsets = batches[0].1.as_any().is::<Int32Array>();
    Some(match operation {
        "count" => count!(|&(a, _)| tamis::count(a)),
        "count_and" => count!(|&(a, b)| tamis::count_and(a, b).unwrap()),
        "any" => count!(|&(a, _)| tamis::any(a).into()),
        "all" => count!(|&(a, _)| tamis::all(a).into()),
        "and" => write_bits(|a, b, out| tamis::and(a, b, out)),
        "compress_bits" => write_bits(|a, b, out| tamis::compress_bits(a, b, out)),
        "expand_bits" => write_bits(|a, b, out| tamis::expand_bits(a, b, out)),
        "count_segments" if has_int32_offsets => count_segments(tamis::count_segments),
        "filter_offsets" if has_int32_offsets => count_segments(tamis::filter_offsets),
        "compress_word" => transform_words(batches, tamis::compress_word),
        "expand_word" => transform_words(batches, tamis::expand_word),
        _ => return None,
    })
}

fn transform_words(batches: &Batches, transform: impl Fn(u64, u64) -> u64 + 'static) -> Box<Task> {
    let view_words = |array| view_buffer::<u8>(array, 0).as_chunks::<8>().0;
    Task::new(
        batches
            .iter()
            .map(|(values, mask)| (view_words(values), view_words(mask))),
        move |&(values, masks)| {
            let words = values.iter().zip(masks);
            words.fold(0, |all, (&value, &mask)| {
                all ^ transform(u64::from_le_bytes(value), u64::from_le_bytes(mask))
            }) as usize
        },
        Sink::emit_number,
    )
}

fn prepare_masked(operation: &str, batches: &Batches) -> Option<Box<Task>> {
    let values = &batches[0].0;
    let masks = || batches.iter().map(|(_, mask)| view_bits(mask));
    let is_uint64 = values.as_primitive_opt::<UInt64Type>().is_some();
    let write_values = |step: fn(&[u64], Bits, &mut Vec<u64>) -> Result<usize>| {
        let values = view_buffer(values, 0);
        let step = move |out: &mut Vec<u64>, &mask: &Bits| {
            out.clear();
            step(values, mask, out).unwrap()
        };
        Task::with_state(Vec::new(), masks(), step, |sink, out, _| {
            emit(sink, UInt64Array::from(out.clone()))
        })
    };
    Some(match operation {
        "compress_values" if is_uint64 => {
            write_values(|values, mask, out| tamis::compress_values(values, mask, out))
        }
        "expand_values" if is_uint64 => write_values(tamis::expand_values),
        "compress_column" => Task::with_state(
            (Vec::<u64>::new(), vec![0; values.len() / 8]),
            batches.iter().map(|(values, mask)| {
                let validity = view_validity(values).unwrap_or(Bits::all_set(values.len()));
                (view_buffer(values, 0), validity, view_bits(mask))
            }),
            |(out, bytes), &(values, validity, mask)| {
                out.clear();
                tamis::compress_column(values, validity, mask, out, BitsMut::new(bytes, 0).unwrap())
                    .unwrap()
            },
            |sink, (out, bytes), _| {
                emit(
                    sink,
                    UInt64Array::new(out.clone().into(), Some(copy_bits(bytes, out.len()).into())),
                );
            },
        ),
        "mask_to_rows" => Task::with_state(
            Vec::<u32>::new(),
            masks(),
            |out, &mask| {
                out.clear();
                tamis::mask_to_rows(mask, 0, out).unwrap()
            },
            |sink, out, _| emit(sink, UInt32Array::from(out.clone())),
        ),
        "compress_strings" => {
            let (offsets, data) = (view_buffer::<i32>(values, 0), view_buffer(values, 1));
            Task::new(
                masks(),
                move |&mask| tamis::compress_strings(offsets, data, mask).unwrap(),
                |sink, (offsets, data)| {
                    emit(
                        sink,
                        BinaryArray::new(OffsetBuffer::new(offsets.into()), data.into(), None),
                    )
                },
            )
        }
        _ => return None,
    })
}

fn view_groups(operation: &str, groups: &ArrayRef) -> Groups<'static> {
    match operation {
        "grouped_sum by lists" => {
            let rows = view_buffer::<u32>(groups.as_list::<i32>().values(), 0);
            Groups::by_lists(rows, view_buffer::<i32>(groups, 0))
        }
        "grouped_sum by spans" => {
            let spans = view_buffer::<u64>(groups, 0).as_chunks().0.iter();
            let lists = spans.map(|&[rows, length]| match length {
                0 => &[][..],
                // SAFETY: each pair is a `tamis_span` of the workload.
                _ => unsafe { std::slice::from_raw_parts(rows as *const u64, length as usize) },
            });
            Groups::by_spans(lists.collect::<Vec<_>>().leak())
        }
        "grouped_sum by runs" => Groups::by_runs(view_buffer::<i32>(groups, 0)),
        "grouped_sum ungrouped" => Groups::ungrouped(),
        _ => Groups::by_ids(view_buffer::<u32>(groups, 0)),
    }
}

fn prepare_sums(operation: &str, batches: &Batches, group_count: usize) -> Option<Box<Task>> {
    batches[0].0.as_primitive_opt::<Float64Type>()?;
    let view_values = |values| (view_buffer::<f64>(values, 0), view_validity(values));
    if operation.starts_with("grouped_sum") {
        let options = get_options(operation);
        return Some(Task::new(
            batches
                .iter()
                .map(|(values, groups)| (view_values(values), view_groups(operation, groups))),
            move |&((values, validity), ref groups)| {
                tamis::grouped_sum(values, validity, groups, group_count, options).unwrap()
            },
            emit_totals,
        ));
    }
    operation.strip_prefix("sum_")?;
    let start_sum = |group_count| Sum::<f64>::new(group_count, SumOptions::default()).unwrap();
    // SAFETY: every u64 is a usize on 64-bit targets.
    let view_ids = |ids| unsafe { view_buffer::<u64>(ids, 0).align_to::<usize>().1 };
    let inputs = batches
        .iter()
        .map(|(values, ids)| (view_values(values), view_ids(ids)));
    let mut source = start_sum(group_count);
    let ((values, validity), ids) = inputs.clone().next()?;
    source
        .update(values, validity, &Groups::by_ids(ids))
        .unwrap();
    let partials = source.export().unwrap();
    macro_rules! mutate {
        ($step:expr) => {
            Task::with_state(
                start_sum(group_count),
                inputs,
                $step,
                |sink, sum, result: Result<()>| {
                    emit_totals(sink, result.and_then(|()| sum.finish()).unwrap());
                },
            )
        };
    }
    Some(match operation {
        "sum_start" => Task::new(
            inputs,
            move |_| start_sum(group_count).group_count(),
            Sink::emit_number,
        ),
        "sum_grow" => Task::new(
            inputs,
            move |_| {
                start_sum(1)
                    .grow(group_count)
                    .map(|()| group_count)
                    .unwrap()
            },
            Sink::emit_number,
        ),
        "sum_finish" => Task::new(inputs, move |_| source.finish().unwrap(), emit_totals),
        "sum_export" => Task::new(
            inputs,
            move |_| source.export().unwrap(),
            move |sink, partials| {
                let mut sum = start_sum(group_count);
                sum.import(&partials, None).unwrap();
                emit_totals(sink, sum.finish().unwrap());
            },
        ),
        "sum_update" => mutate!(|sum, &((values, validity), ids)| sum.update(
            values,
            validity,
            &Groups::by_ids(ids)
        )),
        "sum_merge in order" => mutate!(move |sum, _| sum.merge(&source, None)),
        "sum_merge mapped" => mutate!(move |sum, &(_, ids)| sum.merge(&source, Some(ids))),
        "sum_import mapped" => mutate!(move |sum, &(_, ids)| sum.import(&partials, Some(ids))),
        _ => return None,
    })
}

pub fn prepare_slices(operation: &str, batches: Batches, group_count: usize) -> Option<Box<Task>> {
    let calls = 0..batches.len();
    match operation {
        "describe" => Some(Task::new(
            calls,
            |_| tamis::describe().len().min(1),
            Sink::emit_number,
        )),
        "disable" => Some(Task::new(
            calls,
            |_| tamis::disable("").is_err().into(),
            Sink::emit_number,
        )),
        _ => prepare_bitmaps(operation, &batches)
            .or_else(|| prepare_masked(operation, &batches))
            .or_else(|| prepare_sums(operation, &batches, group_count)),
    }
}
