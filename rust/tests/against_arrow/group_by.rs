use arrow_array::{BooleanArray, RecordBatch, record_batch};
use arrow_schema::ArrowError;
use arrow_select::concat::concat_batches;
use tamis::arrow::{GroupBy, GroupByOptions};
use tamis::{Aggregate, ErrorKind};

const AGGREGATES: [Aggregate; 2] = [Aggregate::max(1), Aggregate::count_rows()];

fn make_sales() -> RecordBatch {
    record_batch!(
        ("shop", Int32, [Some(7), None, Some(7), Some(3), None]),
        ("item", Utf8, ["a", "b", "a long name of an item", "c", "a"])
    )
    .unwrap()
}

#[test]
fn a_shuffle_gives_the_results_of_a_merge() {
    let sales = make_sales();
    let create = || GroupBy::new(&sales.schema(), &[0], &AGGREGATES).unwrap();
    let (mut first, mut second, mut target) = (create(), create(), create());
    let mask = BooleanArray::from(vec![Some(true), None, Some(false)]);
    first.add_batch(&sales.slice(0, 3), Some(&mask)).unwrap();
    second.add_stream([Ok(sales.slice(2, 1)), Ok(sales.slice(3, 2))]).unwrap();
    let partials = [first.export(1).unwrap(), second.export(1).unwrap()].concat();
    target.import(&concat_batches(&partials[0].schema(), &partials).unwrap()).unwrap();
    first.merge(&second).unwrap();

    let expected = record_batch!(
        ("shop", Int32, [Some(7), Some(3), None]),
        ("max(item)", Utf8, ["a long name of an item", "c", "a"]),
        ("count_rows", Int64, [2, 1, 1])
    )
    .unwrap();
    assert_eq!(first.finish().unwrap().columns(), expected.columns());
    assert_eq!(target.finish().unwrap().columns(), expected.columns());
    let partitions = first.export(5).unwrap();
    assert_eq!(partitions.iter().map(RecordBatch::num_rows).sum::<usize>(), 3);
    first.remove_first(2).unwrap();
    assert_eq!(first.finish().unwrap().columns(), expected.slice(2, 1).columns());
}

#[test]
fn failures_keep_their_cause() {
    let sales = make_sales();
    let max_group_count = 2.try_into().ok();
    let options = GroupByOptions { names: &["top", "rows"], seed: 1, max_group_count };
    let mut group_by = GroupBy::with_options(&sales.schema(), &[0], &AGGREGATES, options).unwrap();
    assert_eq!(group_by.add_batch(&sales, None).unwrap_err().kind, ErrorKind::Overflow);
    assert_eq!(group_by.finish().unwrap().schema().field(1).name(), "top");
    assert_eq!(group_by.export(usize::MAX).unwrap_err().kind, ErrorKind::Unsupported);
    let failure = Err(ArrowError::ParseError("line 3".into()));
    assert!(group_by.add_stream([failure]).unwrap_err().to_string().contains("line 3"));
    let batches = [Ok(sales.slice(0, 3)), Ok(sales.slice(3, 2))];
    assert_eq!(group_by.add_stream(batches).unwrap_err().index, 3);
}
