//! Seeded arrays of every layout. Each array and child is a slice, with values under its nulls.

use std::sync::Arc;

use arrow_array::builder::BinaryViewBuilder;
use arrow_array::*;
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType::{self, *};
use arrow_schema::{Field, FieldRef, IntervalUnit, Schema, TimeUnit, UnionFields, UnionMode};
use fastrand::Rng;

const LENGTHS: [usize; 8] = [0, 1, 7, 63, 64, 65, 200, 700];
const DENSITIES: [f64; 7] = [0.0, 0.01, 0.1, 0.5, 0.9, 0.99, 1.0];
const PARENT_COUNT: usize = 11;

pub fn list_flat_types() -> Vec<DataType> {
    vec![
        Null,
        Boolean,
        Int8,
        UInt16,
        Float16,
        Int32,
        Float64,
        Timestamp(TimeUnit::Second, Some("+01:00".into())),
        Interval(IntervalUnit::MonthDayNano),
        Decimal32(9, 2),
        Decimal64(18, 2),
        Decimal128(38, 3),
        Decimal256(76, -1),
        FixedSizeBinary(0),
        FixedSizeBinary(5),
        Utf8,
        LargeUtf8,
        Binary,
        LargeBinary,
        Utf8View,
        BinaryView,
    ]
}

fn make_field(data_type: DataType) -> FieldRef {
    Arc::new(Field::new("field", data_type, true))
}

fn make_parent_type(rng: &mut Rng, parent: usize, child: DataType) -> DataType {
    let sibling = Arc::new(Field::new("sibling", Int32, false));
    let make_union_fields =
        || UnionFields::from_iter([(5, sibling.clone()), (2, make_field(child.clone()))]);
    match parent {
        0 => List(make_field(child)),
        1 => LargeList(make_field(child)),
        2 => ListView(make_field(child)),
        3 => LargeListView(make_field(child)),
        4 => FixedSizeList(make_field(child), rng.i32(0..4)),
        5 => Struct([make_field(child), sibling].into()),
        6 => {
            let entries = Struct([sibling, make_field(child)].into());
            Map(Arc::new(Field::new("entries", entries, false)), false)
        }
        7 => Union(make_union_fields(), UnionMode::Sparse),
        8 => Union(make_union_fields(), UnionMode::Dense),
        9 => Dictionary(rng.choice([Int16, UInt32, Int64]).unwrap().into(), child.into()),
        _ => {
            let run_ends =
                Field::new("run_ends", rng.choice([Int16, Int32, Int64]).unwrap(), false);
            RunEndEncoded(run_ends.into(), Field::new("values", child, true).into())
        }
    }
}

/// A type with `depth` levels of nesting.
pub fn generate_type(rng: &mut Rng, depth: usize) -> DataType {
    let mut data_type = rng.choice(list_flat_types()).unwrap();
    for _ in 0..depth {
        let parent = rng.usize(..PARENT_COUNT);
        data_type = make_parent_type(rng, parent, data_type);
    }
    data_type
}

/// Each flat type, each parent of the layouts that share buffers, and each pair of parents.
pub fn list_types() -> Vec<DataType> {
    let (rng, mut types) = (&mut Rng::with_seed(1), list_flat_types());
    types.push(Struct(Default::default()));
    for parent in 0..PARENT_COUNT {
        for child in [Null, Boolean, Int32, Utf8, Utf8View] {
            types.push(make_parent_type(rng, parent, child));
        }
        for inner_parent in 0..PARENT_COUNT {
            let leaf = generate_type(rng, 0);
            let child = make_parent_type(rng, inner_parent, leaf);
            types.push(make_parent_type(rng, parent, child));
        }
    }
    types
}

pub fn generate_length(rng: &mut Rng) -> usize {
    rng.choice(LENGTHS).unwrap()
}

pub fn generate_bits(rng: &mut Rng, length: usize, density: f64) -> BooleanBuffer {
    let (offset, run_length, mut bit) = (rng.usize(..70), rng.choice([1, 1, 40]).unwrap(), false);
    let generate_bit = |index| {
        if index % run_length == 0 {
            bit = rng.f64() < density;
        }
        bit
    };
    BooleanBuffer::collect_bool(offset + length + 9, generate_bit).slice(offset, length)
}

fn generate_nulls(rng: &mut Rng, length: usize) -> Option<NullBuffer> {
    let density = rng.choice([0.0, 0.5, 0.9, 0.9, 0.99, 1.0]).unwrap();
    rng.bool().then(|| generate_bits(rng, length, density).into())
}

pub fn generate_mask(rng: &mut Rng, length: usize) -> BooleanArray {
    let density = rng.choice(DENSITIES).unwrap();
    let nulls = generate_nulls(rng, length).filter(|_| rng.bool());
    BooleanArray::new(generate_bits(rng, length, density), nulls)
}

/// Random or consecutive indices of any integer type that has them. Null ones are out of range.
pub fn generate_indices(rng: &mut Rng, length: usize, row_count: usize) -> ArrayRef {
    let nulls = match row_count {
        0 => Some(NullBuffer::new_null(length)),
        _ => generate_nulls(rng, length),
    };
    let (run_length, mut row) = (rng.choice([1, 9]).unwrap(), 0);
    let generate_index = |position| {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(position)) {
            return usize::MAX - rng.usize(..3);
        }
        row =
            if position % run_length == 0 { rng.usize(..row_count) } else { (row + 1) % row_count };
        row
    };
    let rows = Vec::from_iter((0..length).map(generate_index));
    let types = [Int32, UInt32, Int64, UInt64, Int16, UInt16, Int8, UInt8];
    let data_type = &types[rng.usize(..if row_count <= 128 { 8 } else { 6 })];
    make_integers(data_type, &rows, nulls)
}

/// Truncates each value to `data_type`.
fn make_integers(data_type: &DataType, values: &[usize], nulls: Option<NullBuffer>) -> ArrayRef {
    use arrow_buffer::ArrowNativeType;
    macro_rules! make_array {
        ($type:ty) => {{
            let values = values.iter().map(|&value| ArrowNativeType::usize_as(value)).collect();
            Arc::new(PrimitiveArray::<$type>::new(values, nulls))
        }};
    }
    downcast_integer! {
        data_type => (make_array),
        _ => panic!("data_type ({data_type}) is not an integer"),
    }
}

fn generate_strings(rng: &mut Rng, length: usize) -> Vec<String> {
    let max_length = rng.choice([1, 12, 40]).unwrap();
    let generate_string = |_| (0..rng.usize(..=max_length)).map(|_| rng.alphanumeric()).collect();
    (0..length).map(generate_string).collect()
}

fn generate_offsets<O: OffsetSizeTrait>(rng: &mut Rng, length: usize) -> OffsetBuffer<O> {
    let max_size = rng.choice([1, 4]).unwrap();
    OffsetBuffer::from_lengths((0..length).map(|_| rng.usize(..=max_size)))
}

fn generate_lists<O: OffsetSizeTrait>(
    rng: &mut Rng,
    item: &FieldRef,
    length: usize,
) -> GenericListArray<O> {
    let offsets = generate_offsets::<O>(rng, length);
    let items = generate_child(rng, item, offsets[length].as_usize());
    GenericListArray::new(item.clone(), offsets, items, None)
}

fn generate_list_views<O: OffsetSizeTrait>(
    rng: &mut Rng,
    item: &FieldRef,
    length: usize,
) -> ArrayRef {
    let items = generate_child(rng, item, 20);
    let mut generate_values = |end| (0..length).map(|_| O::usize_as(rng.usize(..end))).collect();
    let (offsets, sizes) = (generate_values(17), generate_values(4));
    Arc::new(GenericListViewArray::new(item.clone(), offsets, sizes, items, None))
}

fn generate_union(rng: &mut Rng, fields: &UnionFields, mode: UnionMode, length: usize) -> ArrayRef {
    let ids = Vec::from_iter(fields.iter().map(|(id, _)| id));
    let type_ids = (0..length).map(|_| *rng.choice(&ids).unwrap()).collect();
    let offsets = (mode == UnionMode::Dense).then(|| (0..length as i32).collect());
    let children = fields.iter().map(|(_, field)| generate_child(rng, field, length)).collect();
    Arc::new(UnionArray::try_new(fields.clone(), type_ids, offsets, children).unwrap())
}

fn generate_runs(
    rng: &mut Rng,
    data_type: &DataType,
    fields: [&FieldRef; 2],
    length: usize,
) -> ArrayRef {
    let mean_run = rng.choice([1, 3, 30]).unwrap();
    let ends =
        Vec::from_iter((1..=length).filter(|&end| end == length || rng.usize(..mean_run) == 0));
    let children = [
        make_integers(fields[0].data_type(), &ends, None),
        generate_child(rng, fields[1], ends.len()),
    ];
    let children = children.map(Array::into_data).into();
    make_array(
        ArrayData::builder(data_type.clone()).len(length).child_data(children).build().unwrap(),
    )
}

fn generate_without_nulls(rng: &mut Rng, data_type: &DataType, length: usize) -> ArrayRef {
    let builder = ArrayData::builder(data_type.clone()).len(length);
    let generate_bytes = |rng: &mut Rng, size: usize| {
        let words = ScalarBuffer::from_iter((0..size.div_ceil(16)).map(|_| rng.u128(..)));
        words.into_inner().slice_with_length(0, size)
    };
    let builder = match data_type {
        Null => builder,
        Boolean => return Arc::new(BooleanArray::from(generate_bits(rng, length, 0.5))),
        Utf8 | Binary => {
            StringArray::from(generate_strings(rng, length)).into_data().into_builder()
        }
        LargeUtf8 | LargeBinary => {
            LargeStringArray::from(generate_strings(rng, length)).into_data().into_builder()
        }
        Utf8View | BinaryView => {
            let mut views =
                BinaryViewBuilder::new().with_fixed_block_size(20 * length as u32 / 3 + 1);
            views.extend(generate_strings(rng, length).into_iter().map(Some));
            views.finish().into_data().into_builder()
        }
        FixedSizeBinary(width) => builder.add_buffer(generate_bytes(rng, *width as usize * length)),
        List(item) | Map(item, _) => {
            generate_lists::<i32>(rng, item, length).into_data().into_builder()
        }
        LargeList(item) => return Arc::new(generate_lists::<i64>(rng, item, length)),
        ListView(item) => return generate_list_views::<i32>(rng, item, length),
        LargeListView(item) => return generate_list_views::<i64>(rng, item, length),
        FixedSizeList(item, size) => {
            builder.add_child_data(generate_child(rng, item, *size as usize * length).into_data())
        }
        Struct(fields) => {
            let columns = fields.iter().map(|field| generate_child(rng, field, length).into_data());
            builder.child_data(columns.collect())
        }
        Union(fields, mode) => return generate_union(rng, fields, *mode, length),
        RunEndEncoded(ends, values) => {
            return generate_runs(rng, data_type, [ends, values], length);
        }
        Dictionary(key_type, value_type) => {
            let keys = Vec::from_iter((0..length).map(|_| rng.usize(..10)));
            let keys = make_integers(key_type, &keys, None).into_data().into_builder();
            keys.add_child_data(generate_array(rng, value_type, 10).into_data())
        }
        _ => builder.add_buffer(generate_bytes(rng, data_type.primitive_width().unwrap() * length)),
    };
    make_array(builder.data_type(data_type.clone()).build().unwrap())
}

fn generate_child(rng: &mut Rng, field: &Field, length: usize) -> ArrayRef {
    let (data_type, offset) = (field.data_type(), rng.usize(..10));
    let total_length = offset + length + rng.usize(..3);
    let mut array = generate_without_nulls(rng, data_type, total_length);
    if field.is_nullable() && !matches!(data_type, Null | Union(..) | RunEndEncoded(..)) {
        let builder = array.into_data().into_builder().nulls(generate_nulls(rng, total_length));
        array = make_array(builder.build().unwrap());
    }
    array.slice(offset, length)
}

pub fn generate_array(rng: &mut Rng, data_type: &DataType, length: usize) -> ArrayRef {
    generate_child(rng, &make_field(data_type.clone()), length)
}

pub fn make_batch(columns: Vec<ArrayRef>, row_count: usize) -> RecordBatch {
    let fields = columns.iter().map(|column| make_field(column.data_type().clone()));
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    let options = RecordBatchOptions::new().with_row_count(Some(row_count));
    RecordBatch::try_new_with_options(schema, columns, &options).unwrap()
}

#[track_caller]
pub fn assert_same_rows(actual: &ArrayRef, expected: &ArrayRef, case: &str) {
    actual.to_data().validate_full().unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_eq!(actual, expected, "{case}");
}

pub const WRAPPER_COUNT: usize = 9;

/// Returns `child` itself for a `wrapper_index` of 0, and otherwise an array of a nested layout that
/// has a row for each row of `child`.
pub fn wrap_array(wrapper_index: usize, child: ArrayRef) -> ArrayRef {
    let field = Arc::new(Field::new_list_field(child.data_type().clone(), true));
    let length = child.len();
    let rows = || 0..length as i32;
    match wrapper_index {
        0 => child,
        1 => Arc::new(ListArray::new(
            field,
            OffsetBuffer::from_lengths(vec![1; length]),
            child,
            None,
        )),
        2 => Arc::new(FixedSizeListArray::new(field, 1, child, None)),
        3 => Arc::new(StructArray::from(vec![(field, child)])),
        4 => Arc::new(ListViewArray::new(
            field,
            rows().collect(),
            vec![1; length].into(),
            child,
            None,
        )),
        5 | 6 => {
            let offsets = (wrapper_index == 5).then(|| rows().collect());
            let fields = UnionFields::from_iter([(0, field)]);
            Arc::new(
                UnionArray::try_new(fields, vec![0; length].into(), offsets, vec![child]).unwrap(),
            )
        }
        7 => {
            let ends = rows().map(|row| row + 1).collect();
            Arc::new(RunArray::<types::Int32Type>::try_new(&ends, &child).unwrap())
        }
        _ => Arc::new(Int32DictionaryArray::new(rows().collect(), child)),
    }
}
