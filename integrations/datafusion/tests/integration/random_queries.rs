//! A seeded differential test against stock DataFusion. `TAMIS_SEED_COUNT` lengthens it.

use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, Decimal128Array, Float64Array, Int64Array, RecordBatch, StringArray,
};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::prelude::SessionConfig;
use fastrand::Rng;

use crate::support::results::{RowOrder, compare_results};
use crate::support::session::{Engine, create_session};
use crate::utilities::{
    has_tamis_node, make_batch, make_writer_properties, register_partitions, run_query, sum_metric,
    write_parquet,
};

const QUERIES_PER_SEED: usize = 25;

const STRINGS: [&str; 6] =
    ["", "a", "ab", "é", "a string of over 12 bytes", "a string of over 12 bytes, too"];
const SPECIAL_FLOATS: [f64; 8] =
    [0.0, -0.0, 1.5, -1.5, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

// No total of these columns overflows, and those of the floats are exact.
const INTEGERS: [&str; 6] = ["i8", "i32", "i64", "u16", "u64", "wide32"];
const DECIMALS: [&str; 3] = ["price", "rate", "wide_decimal"];
const FLOATS: [&str; 2] = ["f32", "f64"];
const TEXTS: [&str; 4] = ["text", "large_text", "view", "dictionary"];
const OTHERS: [&str; 4] = ["wide64", "flag", "day", "time"];

fn generate_batch(rng: &mut Rng) -> RecordBatch {
    // The batch is a slice, which may be empty.
    let (offset, row_count) = (rng.usize(0..10), *rng.choice(&[0, 1, 70, 300]).unwrap());
    let mut columns = Vec::new();
    let mut add_column =
        |name, data_type: DataType, generate: &dyn Fn(&mut Rng, &[bool]) -> ArrayRef| {
            let null_share = *rng.choice(&[0.0, 0.0, 0.2, 1.0]).unwrap();
            let validity = Vec::from_iter((0..offset + row_count).map(|_| rng.f64() >= null_share));
            columns.push((
                name,
                cast(&generate(rng, &validity), &data_type).unwrap().slice(offset, row_count),
            ));
        };
    for (name, data_type, range) in [
        ("i8", DataType::Int8, -128..=127),
        ("i32", DataType::Int32, -3..=8),
        ("i64", DataType::Int64, -20..=20),
        ("u16", DataType::UInt16, 0..=5),
        ("u64", DataType::UInt64, 0..=1000),
        ("wide32", DataType::Int32, i32::MIN.into()..=i32::MAX.into()),
        ("wide64", DataType::Int64, i64::MIN..=i64::MAX),
        ("flag", DataType::Boolean, 0..=1),
        ("day", DataType::Date32, -2..=5),
        ("time", DataType::Timestamp(TimeUnit::Second, Some("+01:00".into())), -2..=5),
    ] {
        add_column(name, data_type, &|rng, validity| {
            Arc::new(Int64Array::from_iter(
                validity.iter().map(|v| v.then(|| rng.i64(range.clone()))),
            ))
        });
    }
    for (name, precision, scale, max) in
        [("price", 15, 2, 900), ("rate", 5, 4, 10), ("wide_decimal", 30, 1, 10i128.pow(21))]
    {
        let data_type = DataType::Decimal128(precision, scale);
        add_column(name, data_type.clone(), &|rng, validity| {
            let values = validity.iter().map(|v| v.then(|| rng.i128(-max..=max)));
            Arc::new(Decimal128Array::from_iter(values).with_data_type(data_type.clone()))
        });
    }
    let quarters = Vec::from_iter((-20..20).map(|count| f64::from(count) / 4.0).chain([-0.0]));
    for (name, data_type, values) in [
        ("f32", DataType::Float32, &quarters[..]),
        ("f64", DataType::Float64, &quarters),
        ("special", DataType::Float64, &SPECIAL_FLOATS),
    ] {
        add_column(name, data_type, &|rng, validity| {
            Arc::new(Float64Array::from_iter(
                validity.iter().map(|v| v.then(|| *rng.choice(values).unwrap())),
            ))
        });
    }
    let dictionary = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
    for (name, data_type) in
        TEXTS.into_iter().zip([DataType::Utf8, DataType::LargeUtf8, DataType::Utf8View, dictionary])
    {
        add_column(name, data_type, &|rng, validity| {
            Arc::new(StringArray::from_iter(
                validity.iter().map(|v| v.then(|| rng.choice(STRINGS).unwrap())),
            ))
        });
    }
    make_batch(columns)
}

struct QueryGenerator(Rng);

impl QueryGenerator {
    fn choose(&mut self, items: &[&str]) -> String {
        self.0.choice(items).unwrap().to_string()
    }

    fn generate_list(
        &mut self,
        count: usize,
        generate: impl Fn(&mut Self) -> String,
    ) -> Vec<String> {
        (0..count).map(|_| generate(self)).collect()
    }

    fn generate_number(&mut self, columns: &[&str], literals: &[&str], depth: usize) -> String {
        if depth == 0 || self.0.bool() {
            return self.choose(columns);
        }
        let mut operands = [
            self.generate_number(columns, literals, depth - 1),
            self.choose(&[columns, literals].concat()),
        ];
        self.0.shuffle(&mut operands);
        format!("({} {} {})", operands[0], self.choose(&["+", "-", "*"]), operands[1])
    }

    /// A number that can be summed.
    fn generate_addend(&mut self) -> String {
        match self.0.usize(0..8) {
            0 | 1 => self.generate_number(&INTEGERS[..4], &["1", "-3"], 2),
            2 => self.generate_number(&INTEGERS, &["2"], 0),
            3 => self.generate_number(&["wide32", "i32"], &["i8"], 1),
            4 => {
                self.generate_number(&DECIMALS[..2], &["1", "i32", "CAST(2.5 AS DECIMAL(3, 1))"], 2)
            }
            5 => self.generate_number(&DECIMALS[2..], &["price"], 0) + " * rate",
            6 => self.generate_number(&FLOATS, &["0.5", "i32"], 2),
            _ => self.choose(&[
                "special",
                "i64 % 3",
                "CASE WHEN flag THEN price END",
                "5",
                "wide_decimal",
            ]),
        }
    }

    /// A value that can be a key.
    fn generate_key(&mut self) -> String {
        match self.0.usize(0..8) {
            0 => self.generate_number(&["i32", "u16", "wide64", "wide32"], &["2"], 1),
            1 => self.generate_number(&DECIMALS[..2], &["1"], 1),
            2 => self.choose(&["(i32 > 2)", "(view IS NULL)", "(i64 % 3)", "upper(text)"]),
            3 => self.choose(&["f32", "f64", "special", "(f64 * 2)"]),
            _ => self.choose(&[&INTEGERS[..], &DECIMALS, &TEXTS, &OTHERS].concat()),
        }
    }

    fn generate_predicate(&mut self, depth: usize) -> String {
        let operator = self.choose(&["=", "<>", "<", "<=", ">", ">="]);
        let not = self.choose(&["", "NOT"]);
        let exact_numbers = [&INTEGERS[..], &DECIMALS, &["wide64"]].concat();
        match self.0.usize(0..if depth == 0 { 11 } else { 18 }) {
            0 => format!(
                "{} {operator} {}",
                self.generate_addend(),
                self.choose(&["0", "2", "-1", "1000"])
            ),
            1 => format!(
                "{} {operator} {}",
                self.choose(&["3", "2.5", "-200"]),
                self.choose(&exact_numbers)
            ),
            2 => format!(
                "{} {operator} {}",
                self.generate_number(&exact_numbers, &["7"], 1),
                self.choose(&exact_numbers)
            ),
            3 => {
                let literal =
                    self.choose(&["0.0", "-0.0", "1.5", "'NaN'::DOUBLE", "'-inf'::DOUBLE", "f64"]);
                format!(
                    "{} {operator} {literal}",
                    self.choose(&["special", "special", "f32", "f64"])
                )
            }
            4 => format!("{} {operator} '{}'", self.choose(&TEXTS), self.choose(&STRINGS)),
            5 => format!("{} {operator} {}", self.choose(&TEXTS), self.choose(&TEXTS)),
            6 => format!(
                "{} {not} IN (1, 2, 5, 7{})",
                self.choose(&exact_numbers),
                self.choose(&["", ", NULL"])
            ),
            7 => format!(
                "{} {not} IN ('a', '', 'x', '{}')",
                self.choose(&TEXTS),
                self.choose(&STRINGS)
            ),
            8 => format!("({}) IS {not} NULL", self.generate_key()),
            9 => self.choose(&[
                "flag",
                "flag = (i32 > 0)",
                "day >= DATE '1970-01-02'",
                "time < TIMESTAMP '1970-01-01T01:00:02'",
                "price BETWEEN -1 AND 4.5",
                "i64 NOT BETWEEN i32 AND 10",
            ]),
            10 => self.choose(&["view LIKE '%b%'", "(i32 <> 0 AND 6 / i32 > 1)", "i64 % 3 = 1"]),
            11 => format!("NOT ({})", self.generate_predicate(depth - 1)),
            _ => {
                let (left, right) =
                    (self.generate_predicate(depth - 1), self.generate_predicate(depth - 1));
                format!("({left} {} {right})", self.choose(&["AND", "OR"]))
            }
        }
    }

    fn generate_aggregate(&mut self) -> String {
        let function = match self.0.usize(0..8) {
            0..3 => format!("sum({})", self.generate_addend()),
            3 | 4 => format!("avg({})", self.generate_addend()),
            5 => format!("{}({})", self.choose(&["min", "max"]), self.generate_key()),
            6 => format!("count({})", self.generate_key()),
            _ => "count(*)".into(),
        };
        match self.0.usize(0..8) {
            0 => format!("{function} FILTER (WHERE {})", self.generate_predicate(0)),
            1 => format!("{function} FILTER (WHERE {})", self.choose(&["flag", "true", "NULL"])),
            _ => function,
        }
    }

    fn generate_query(&mut self) -> (String, RowOrder) {
        let filter = if self.0.usize(0..4) > 0 {
            format!("WHERE {}", self.generate_predicate(2))
        } else {
            String::new()
        };
        let (key_count, column_count) = (self.0.usize(0..4), self.0.usize(1..5));
        let (columns, suffix, order) = if self.0.usize(0..3) == 0 {
            let generate_column = |this: &mut Self| match this.0.usize(0..5) {
                0 | 1 => this.generate_addend(),
                2 => format!("({})", this.generate_predicate(1)),
                _ => this.generate_key(),
            };
            (self.generate_list(column_count, generate_column), String::new(), RowOrder::Same)
        } else {
            let keys = self.generate_list(key_count, Self::generate_key);
            let suffix = if keys.is_empty() {
                String::new()
            } else {
                format!("GROUP BY {}", keys.join(", "))
            };
            (
                [keys, self.generate_list(column_count, Self::generate_aggregate)].concat(),
                suffix,
                RowOrder::Any,
            )
        };
        let columns = Vec::from_iter(
            columns.iter().enumerate().map(|(index, column)| format!("{column} AS c{index}")),
        );
        (format!("SELECT {} FROM t {filter} {suffix}", columns.join(", ")), order)
    }
}

#[tokio::test]
async fn random_queries_equal_stock() {
    let seed_count = std::env::var("TAMIS_SEED_COUNT").map_or(32, |count| count.parse().unwrap());
    let (mut compared_count, mut fired_count, mut failures) = (0, 0, Vec::new());
    let mut narrowed_count = 0;
    for seed in 0..seed_count {
        let mut rng = Rng::with_seed(seed);
        let partition_count = if seed % 2 == 0 { 1 } else { 3 };
        let config = SessionConfig::new()
            .with_target_partitions(partition_count)
            .with_batch_size(*rng.choice(&[16, 8192]).unwrap())
            .set_usize(
                "datafusion.execution.skip_partial_aggregation_probe_rows_threshold",
                *rng.choice(&[1, 100_000]).unwrap(),
            )
            .set_bool("datafusion.execution.parquet.pushdown_filters", seed % 32 >= 30);
        let partitions = Vec::from_iter(
            (0..partition_count).map(|_| Vec::from_iter((0..3).map(|_| generate_batch(&mut rng)))),
        );
        let [stock, tamis] =
            [Engine::Stock, Engine::Tamis].map(|engine| create_session(engine, config.clone()));
        let directory = tempfile::tempdir().unwrap();
        let is_parquet = seed % 32 >= 24;
        for (index, batches) in partitions.iter().enumerate().filter(|_| is_parquet) {
            let options =
                ArrowWriterOptions::new().with_properties(make_writer_properties().build());
            write_parquet(&directory.path().join(format!("{index}.parquet")), batches, options);
        }
        for session in [&stock, &tamis] {
            if is_parquet {
                let path = directory.path().to_str().unwrap();
                session.register_parquet("t", path, Default::default()).await.unwrap();
            } else {
                register_partitions(session, partitions.clone());
            }
        }

        let mut generator = QueryGenerator(rng);
        for _ in 0..QUERIES_PER_SEED {
            let (sql, order) = generator.generate_query();
            let Ok((expected_plan, expected)) = run_query(&stock, &sql).await else { continue };
            let order = if partition_count == 1 { order } else { RowOrder::Any };
            let result =
                run_query(&tamis, &sql).await.map_err(Into::into).and_then(|(plan, actual)| {
                    assert_eq!(plan.schema(), expected_plan.schema(), "{sql}");
                    assert_eq!(
                        plan.output_partitioning().to_string(),
                        expected_plan.output_partitioning().to_string(),
                        "{sql}"
                    );
                    assert_eq!(plan.output_ordering(), expected_plan.output_ordering(), "{sql}");
                    fired_count += usize::from(has_tamis_node(&plan));
                    narrowed_count += usize::from(sum_metric(&plan, "decimal64_scan_count") > 0);
                    compare_results(&actual, &expected, order)
                });
            failures.extend(result.err().map(|error| format!("seed {seed}: {sql}\n{error}")));
            compared_count += 1;
        }
    }
    println!("{compared_count} queries compared; the rule fired in {fired_count}");
    println!("{narrowed_count} read decimals from Parquet as Decimal64");
    assert!(
        failures.is_empty(),
        "{} failures:\n{}",
        failures.len(),
        failures[..failures.len().min(5)].join("\n")
    );
    let query_count = seed_count as usize * QUERIES_PER_SEED;
    assert!(compared_count * 10 > query_count * 8 && fired_count * 10 > query_count * 6);
    assert!(narrowed_count >= seed_count as usize / 32 * 20);
}
