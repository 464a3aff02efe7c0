//! Reads decimals from Parquet as `Decimal64`. The kernels compute in 64 bits, so DataFusion's
//! conversion to `Decimal128` only costs time.

use std::sync::Arc;

use datafusion::arrow::datatypes::{
    DataType, Decimal64Type, DecimalType, FieldRef, Schema, SchemaRef,
};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::apply_file_schema_type_coercions;
use datafusion::datasource::physical_plan::parquet::metadata::CachedParquetMetaData;
use datafusion::datasource::physical_plan::{FileGroup, FileSource, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::cache::cache_manager::FileMetadataCache;
use datafusion::parquet::arrow::parquet_to_arrow_schema;
use datafusion::parquet::basic::Type as PhysicalType;
use datafusion::parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use datafusion::physical_expr::expressions::{Column, IsNotNullExpr, IsNullExpr, cast};
use datafusion::physical_expr::projection::{ProjectionExpr, ProjectionExprs};
use datafusion::physical_expr_adapter::{
    DefaultPhysicalExprAdapterFactory, PhysicalExprAdapter, PhysicalExprAdapterFactory,
};
use datafusion::physical_plan::ExecutionPlan;

use crate::exec::Plan;
use crate::expression::{Expr, is_storage_cast, remove_casts};

/// Returns a scan with the rows and the metrics of `scan`, whose decimals of up to 18 digits are
/// `Decimal64`. It needs each file's footer in `cache`, where planning usually leaves it.
pub fn try_narrow_scan(scan: &Plan, cache: &FileMetadataCache) -> Option<Plan> {
    let scan = scan.downcast_ref::<DataSourceExec>()?;
    let (config, source) = scan.downcast_to_file_source::<ParquetSource>()?;
    let schema = scan.schema();
    let (mut projection, mut narrow_names) = (Vec::new(), Vec::new());
    for (index, (item, field)) in source.projection()?.iter().zip(schema.fields()).enumerate() {
        let source_name = item.expr.downcast_ref::<Column>()?.name();
        let mut column = Arc::new(Column::new(field.name(), index)) as Expr;
        if let Some(narrow_type) = get_narrow_type(field.data_type()) {
            column = cast(column, &schema, narrow_type).ok()?;
            narrow_names.push(source_name);
        }
        projection.push(ProjectionExpr::new(column, field.name()));
    }
    let adapter_factory = config.expr_adapter_factory.as_ref();
    if narrow_names.is_empty() || adapter_factory.is_some_and(|f| !f.is_equivalent_to_default()) {
        return None;
    }

    let narrow_file = |file: &PartitionedFile| {
        let entry = cache.get(&file.object_meta.location)?;
        let footer = entry.file_metadata.as_any().downcast_ref::<CachedParquetMetaData>()?;
        if !entry.is_valid_for(&file.object_meta) || file.arrow_schema.is_some() {
            return None;
        }
        let schema =
            narrow_file_schema(footer.parquet_metadata(), config.file_schema(), &narrow_names)?;
        let mut file = file.clone();
        file.arrow_schema = Some(schema);
        Some(file)
    };
    let narrow_group = |group: &FileGroup| {
        group.iter().map(narrow_file).collect::<Option<_>>().map(FileGroup::new)
    };
    let mut config = config.clone();
    config.file_groups = config.file_groups.iter().map(narrow_group).collect::<Option<_>>()?;
    config.file_source =
        source.try_pushdown_projection(&ProjectionExprs::new(projection)).ok()??;
    config.expr_adapter_factory = Some(Arc::new(CastRemoverFactory));
    Some(DataSourceExec::from_data_source(config))
}

fn get_narrow_type(data_type: &DataType) -> Option<DataType> {
    let DataType::Decimal128(precision, scale) = *data_type else { return None };
    (precision <= Decimal64Type::MAX_PRECISION).then_some(DataType::Decimal64(precision, scale))
}

/// Returns `None` unless the file has the table's types, so that DataFusion would convert none.
fn narrow_file_schema(
    footer: &ParquetMetaData,
    table_schema: &Schema,
    narrow_names: &[&str],
) -> Option<SchemaRef> {
    let metadata = footer.file_metadata();
    let schema = parquet_to_arrow_schema(metadata.schema_descr(), metadata.key_value_metadata());
    let schema = schema.ok()?;
    let coerced_schema = apply_file_schema_type_coercions(table_schema, &schema);
    let file_fields = coerced_schema.as_ref().unwrap_or(&schema).fields();
    let has_same_type =
        |(a, b): (&FieldRef, &FieldRef)| a.name() == b.name() && a.data_type() == b.data_type();
    if file_fields.len() != table_schema.fields().len()
        || !file_fields.iter().zip(table_schema.fields()).all(has_same_type)
    {
        return None;
    }
    let chunks = footer.row_groups().first().map_or(&[][..], |group| group.columns());
    let mut fields = schema.fields().to_vec();
    for &name in narrow_names {
        let (index, field) = schema.column_with_name(name)?;
        let mut own_chunks = chunks.iter().filter(|chunk| chunk.column_path().parts() == [name]);
        if !own_chunks.all(can_read_as_decimal64) {
            return None;
        }
        fields[index] = field.clone().with_data_type(get_narrow_type(field.data_type())?).into();
    }
    Some(Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone())))
}

/// DataFusion probes a Bloom filter only for a `Decimal128`.
fn can_read_as_decimal64(chunk: &ColumnChunkMetaData) -> bool {
    let fits_64_bits = match chunk.column_type() {
        PhysicalType::INT32 | PhysicalType::INT64 => true,
        PhysicalType::FIXED_LEN_BYTE_ARRAY => chunk.column_descr().type_length() <= 8,
        _ => false,
    };
    fits_64_bits && chunk.bloom_filter_offset().is_none()
}

/// DataFusion casts a file's column to the table's type, and the projection casts it back. This
/// adapter removes both casts, and any in a test for nulls, where it would prevent pruning.
#[derive(Debug)]
struct CastRemover {
    default_adapter: Arc<dyn PhysicalExprAdapter>,
    file_schema: SchemaRef,
}

impl PhysicalExprAdapter for CastRemover {
    fn rewrite(&self, expr: Expr) -> Result<Expr> {
        let (expr, schema) = (self.default_adapter.rewrite(expr)?, &self.file_schema);
        let source =
            remove_casts(&expr, schema, |a, b| is_storage_cast(a, b) || is_storage_cast(b, a));
        let is_round_trip =
            !Arc::ptr_eq(source, &expr) && source.data_type(schema)? == expr.data_type(schema)?;
        if is_round_trip {
            return Ok(source.clone());
        }
        let simplify_null_test = |node: Expr| {
            if !node.is::<IsNullExpr>() && !node.is::<IsNotNullExpr>() {
                return Ok(Transformed::no(node));
            }
            let column = remove_casts(node.children()[0], schema, is_storage_cast).clone();
            node.with_new_children(vec![column]).map(Transformed::yes)
        };
        Ok(expr.transform_up(simplify_null_test)?.data)
    }
}

#[derive(Debug)]
struct CastRemoverFactory;

impl PhysicalExprAdapterFactory for CastRemoverFactory {
    fn create(
        &self,
        table_schema: SchemaRef,
        file_schema: SchemaRef,
    ) -> Result<Arc<dyn PhysicalExprAdapter>> {
        let default_adapter =
            DefaultPhysicalExprAdapterFactory.create(table_schema, file_schema.clone())?;
        Ok(Arc::new(CastRemover { default_adapter, file_schema }))
    }
}
