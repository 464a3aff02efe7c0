//! Aggregates that read their decimals from Parquet as `Decimal64`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Decimal128Array, Int64Array, RecordBatch};
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::schema::parser::parse_message_type;
use datafusion::parquet::schema::types::SchemaDescriptor;
use datafusion::prelude::{ParquetReadOptions, SessionConfig};

use crate::support::results::{RowOrder, compare_results};
use crate::support::session::{Engine, create_session};
use crate::utilities::{
    Plan, make_batch, make_writer_properties, run_query, sum_metric, write_parquet,
};

const MAX_VALUE: i128 = 10i128.pow(18) - 1;

const QUERIES: [&str; 9] = [
    "SELECT key, sum(price), avg(price), min(price), max(price), count(price) FROM t GROUP BY key",
    "SELECT key, sum(price * price), sum(price + price), sum(1 - price) FROM t GROUP BY key",
    "SELECT price, count(*) FROM t WHERE price > 3.5 AND price < 4 GROUP BY price",
    "SELECT sum(price), sum(key) FROM t WHERE price = 2.51",
    "SELECT sum(price) FROM t WHERE price IN (1.01, 1.02, 1.03, 2.51, 7.03)",
    "SELECT sum(price) FROM t WHERE price < 2.505",
    "SELECT sum(price) FROM t WHERE price < 2.5::DOUBLE OR price > 9",
    "SELECT key, count(price), count(*) FROM t WHERE price IS NULL GROUP BY key",
    "SELECT key, sum(price) FROM t WHERE price IS NOT NULL GROUP BY key",
];

/// Ascending prices, with nulls, between the limits of their type. One row group has one price, and
/// one has only nulls.
fn make_sales(precision: u8, scale: i8) -> RecordBatch {
    let get_price = |row: i128| match row {
        0 => Some(-MAX_VALUE),
        500..600 => Some(500),
        800..900 => None,
        999 => Some(MAX_VALUE),
        _ => (row % 7 != 0).then_some(row),
    };
    let prices = Decimal128Array::from_iter((0..1000).map(get_price));
    let prices: ArrayRef = Arc::new(prices.with_precision_and_scale(precision, scale).unwrap());
    let keys: ArrayRef = Arc::new(Int64Array::from_iter_values((0..1000).map(|row| row % 3)));
    make_batch([("key", keys), ("price", prices)])
}

fn make_options() -> ArrowWriterOptions {
    ArrowWriterOptions::new().with_properties(make_writer_properties().build())
}

fn count_scanned_rows(plan: &Plan) -> usize {
    match plan.children()[..] {
        [child] => count_scanned_rows(child),
        _ => plan.metrics().unwrap().output_rows().unwrap(),
    }
}

/// Compares each query's result and pruning with stock's. The table's prices are DECIMAL(18, 2).
async fn check_queries(
    files: Vec<(RecordBatch, ArrowWriterOptions)>,
    config: SessionConfig,
    expects_decimal64: bool,
) {
    let directory = tempfile::tempdir().unwrap();
    let schema = make_sales(18, 2).schema();
    let row_count: usize = files.iter().map(|(batch, _)| batch.num_rows()).sum();
    for (index, (batch, options)) in files.into_iter().enumerate() {
        write_parquet(&directory.path().join(format!("{index}.parquet")), &[batch], options);
    }
    let [stock, tamis] = [Engine::Stock, Engine::Tamis]
        .map(|engine| create_session(engine, config.clone().with_target_partitions(1)));
    for session in [&stock, &tamis] {
        let options = ParquetReadOptions::default().schema(&schema);
        session.register_parquet("t", directory.path().to_str().unwrap(), options).await.unwrap();
    }
    for sql in QUERIES {
        let (stock_plan, expected) = run_query(&stock, sql).await.unwrap();
        let (plan, actual) = run_query(&tamis, sql).await.unwrap();
        compare_results(&actual, &expected, RowOrder::Any)
            .unwrap_or_else(|error| panic!("{sql}: {error}"));
        assert_eq!(
            sum_metric(&plan, "decimal64_scan_count"),
            usize::from(expects_decimal64),
            "{sql}"
        );
        assert_eq!(count_scanned_rows(&plan), count_scanned_rows(&stock_plan), "{sql}");
        let is_pruned = count_scanned_rows(&plan) < row_count;
        assert!(is_pruned || !sql.contains("WHERE") || sql.contains("DOUBLE"), "{sql}");
    }
}

#[tokio::test]
async fn integers_are_read_as_decimal64() {
    let files = vec![(make_sales(18, 2), make_options()), (make_sales(18, 2), make_options())];
    check_queries(files, SessionConfig::new(), true).await;
}

#[tokio::test]
async fn byte_arrays_are_read_as_decimal64_if_they_fit() {
    // The writer takes the byte count from the array's precision.
    for (byte_count, precision, expects_decimal64) in [(8, 18, true), (9, 20, false)] {
        let message = format!(
            "message m {{ optional int64 key; \
             optional fixed_len_byte_array({byte_count}) price (DECIMAL(18, 2)); }}"
        );
        let schema = SchemaDescriptor::new(parse_message_type(&message).unwrap().into());
        let options = make_options().with_parquet_schema(schema).with_skip_arrow_metadata(true);
        let files = vec![(make_sales(precision, 2), options)];
        check_queries(files, SessionConfig::new(), expects_decimal64).await;
    }
}

#[tokio::test]
async fn file_of_another_scale_keeps_the_stock_scan() {
    let files = vec![(make_sales(18, 2), make_options()), (make_sales(18, 3), make_options())];
    check_queries(files, SessionConfig::new(), false).await;
}

#[tokio::test]
async fn bloom_filter_keeps_the_stock_scan() {
    let properties = make_writer_properties().set_bloom_filter_enabled(true).build();
    let files = vec![(make_sales(18, 2), ArrowWriterOptions::new().with_properties(properties))];
    check_queries(files, SessionConfig::new(), false).await;
}

#[tokio::test]
async fn filter_in_the_scan_gives_stock_results() {
    let config =
        SessionConfig::new().set_bool("datafusion.execution.parquet.pushdown_filters", true);
    check_queries(vec![(make_sales(18, 2), make_options())], config, true).await;
}
