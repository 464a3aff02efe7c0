//! Translates DataFusion's expressions to tamis nodes. A function returns `None` for an expression
//! whose result could differ from DataFusion's.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{
    BinaryExpr, CastExpr, Column, InListExpr, IsNotNullExpr, IsNullExpr, Literal, NotExpr,
};
use datafusion::physical_expr::utils::{collect_columns, conjunction, split_conjunction};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::filter::FilterExec;
use tamis::arrow::{Expressions, Node, NodeOptions};

use crate::convert::make_batch;
use crate::float_order::FloatOrder;
use crate::pipeline::Pipeline;

pub type Expr = Arc<dyn PhysicalExpr>;

/// Bounds the recursion of the translation.
const MAX_DEPTH: usize = 128;

/// Expressions that DataFusion evaluates. For a column, that only clones a reference.
#[derive(Debug)]
pub struct StockColumns {
    exprs: Vec<Expr>,
    schema: SchemaRef,
}

impl StockColumns {
    pub fn try_new(exprs: Vec<Expr>, schema: &Schema) -> Option<Self> {
        let make_field =
            |expr: &Expr| Some(Field::new(expr.to_string(), expr.data_type(schema).ok()?, true));
        let fields = exprs.iter().map(make_field).collect::<Option<Vec<_>>>()?;
        Some(Self { exprs, schema: Arc::new(Schema::new(fields)) })
    }

    pub fn evaluate(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let row_count = batch.num_rows();
        let columns = self.exprs.iter().map(|expr| expr.evaluate(batch)?.into_array(row_count));
        make_batch(&self.schema, columns.collect::<Result<_>>()?, row_count)
    }
}

/// Predicates and results, as nodes over the columns of `inputs`.
#[derive(Debug)]
pub struct Program {
    pub inputs: StockColumns,
    pub expressions: Expressions,
    /// The column of each result.
    pub results: Vec<u32>,
}

impl Program {
    /// An expression that cannot be translated becomes an input, which DataFusion evaluates in all
    /// rows. `results` are expressions of the pipeline's input.
    pub fn compile(pipeline: &Pipeline, results: &[Expr]) -> Option<Self> {
        let schema = &pipeline.input.schema();
        let (stock_predicate, predicates) = split_predicates(pipeline)?;
        let mut inputs = Vec::from_iter(stock_predicate.clone());
        inputs.extend(predicates.iter().flat_map(list_columns));
        for result in results {
            match is_translatable(result, schema) {
                true => inputs.extend(list_columns(result)),
                false => inputs.push(result.clone()),
            }
        }
        let mut translator = Translator::try_new(schema, inputs)?;
        for predicate in stock_predicate.iter().chain(&predicates) {
            let column = translator.translate_mask(predicate, 0)?;
            translator.expressions.add_predicate(column);
        }
        let results = results.iter().map(|result| translator.translate(result, 0));
        let results = results.collect::<Option<_>>()?;
        Some(Self { inputs: translator.inputs, expressions: translator.expressions, results })
    }
}

/// Returns the conjunction that DataFusion must evaluate, and the conjuncts that follow it.
///
/// DataFusion gets all conjuncts up to the last unsupported one, so it evaluates that one in the
/// same rows as without tamis. That is possible only in a filter that reads the pipeline's input.
fn split_predicates(pipeline: &Pipeline) -> Option<(Option<Expr>, Vec<Expr>)> {
    let schema = pipeline.input.schema();
    let mut conjuncts =
        Vec::from_iter(pipeline.predicates.iter().flat_map(split_conjunction).cloned());
    let Some(last) = conjuncts.iter().rposition(|expr| !is_translatable(expr, &schema)) else {
        return Some((None, conjuncts));
    };
    let lowest_filter = pipeline.nodes.last()?.downcast_ref::<FilterExec>()?;
    if last >= split_conjunction(lowest_filter.predicate()).len() {
        return None;
    }
    Some((Some(conjunction(conjuncts.drain(..=last))), conjuncts))
}

pub fn is_translatable(expr: &Expr, schema: &Schema) -> bool {
    let translator = Translator::try_new(schema, list_columns(expr));
    translator.and_then(|mut translator| translator.translate(expr, 0)).is_some()
}

/// Whether `expr` can be fused with the nodes below it. An expression that DataFusion computes
/// cannot: it might fail in a row that a filter drops, or repeat the work of a projection.
pub fn is_fusable(expr: &Expr, schema: &Schema) -> bool {
    expr.is::<Literal>()
        || expr.is::<FloatOrder>() && expr.children()[0].is::<Column>()
        || is_translatable(expr, schema)
}

/// Whether one evaluation serves both. Two calls of `random()` are equal, but have other values.
fn has_same_values(a: &Expr, b: &Expr) -> bool {
    Arc::ptr_eq(a, b) || a == b && !is_volatile(a)
}

/// The types whose equality and order are the same in DataFusion and in tamis. Floats are not: only
/// DataFusion distinguishes NaNs by sign and payload.
pub fn has_same_order(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Boolean | Binary | LargeBinary | BinaryView => true,
        FixedSizeBinary(width) => *width > 0,
        Interval(_) => false,
        Dictionary(_, values) => !matches!(**values, Dictionary(..)) && has_same_order(values),
        _ => {
            data_type.is_integer()
                || data_type.is_decimal()
                || data_type.is_temporal()
                || data_type.is_string()
        }
    }
}

/// Removes the outer casts of `expr` whose source and target types satisfy `is_removable`.
pub fn remove_casts<'a>(
    mut expr: &'a Expr,
    schema: &Schema,
    is_removable: fn(&DataType, &DataType) -> bool,
) -> &'a Expr {
    while let Some(cast) = expr.downcast_ref::<CastExpr>()
        && cast.expr().data_type(schema).is_ok_and(|from| is_removable(&from, cast.cast_type()))
    {
        expr = cast.expr();
    }
    expr
}

/// Whether a cast preserves every integer, or is from a number to Float64.
pub fn is_widening_cast(from: &DataType, to: &DataType) -> bool {
    match to {
        DataType::Float64 => from.is_integer() || *from == DataType::Float32,
        _ => from.is_integer() && to.is_integer() && is_exact_cast(from, to),
    }
}

/// Whether a cast only stores a decimal in more bits.
pub fn is_storage_cast(from: &DataType, to: &DataType) -> bool {
    matches!(*from, DataType::Decimal64(precision, scale) if *to == DataType::Decimal128(precision, scale))
}

/// Whether a cast between integers and decimals preserves every value.
fn is_exact_cast(from: &DataType, to: &DataType) -> bool {
    if to.is_integer() {
        let (from_width, to_width) = (from.primitive_width(), to.primitive_width());
        let keeps_sign = from.is_unsigned_integer() || to.is_signed_integer();
        return from.is_integer() && keeps_sign && from_width < to_width;
    }
    match (get_digit_counts(from), get_digit_counts(to)) {
        (Some(from), Some(to)) => from.0 <= to.0 && from.1 <= to.1,
        _ => false,
    }
}

/// The digits before and after the decimal point.
fn get_digit_counts(data_type: &DataType) -> Option<(i32, i32)> {
    use DataType::*;
    Some(match *data_type {
        Int8 | UInt8 => (3, 0),
        Int16 | UInt16 => (5, 0),
        Int32 | UInt32 => (10, 0),
        Int64 => (19, 0),
        UInt64 => (20, 0),
        Decimal64(precision, scale) | Decimal128(precision, scale) => {
            (i32::from(precision) - i32::from(scale), scale.into())
        }
        _ => return None,
    })
}

fn list_columns(expr: &Expr) -> Vec<Expr> {
    let mut columns = Vec::from_iter(collect_columns(expr));
    columns.sort_by_key(Column::index);
    columns.into_iter().map(|column| Arc::new(column) as Expr).collect()
}

fn get_literal(expr: &Expr) -> Option<&ScalarValue> {
    expr.downcast_ref::<Literal>().map(Literal::value)
}

pub fn is_float(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Float32 | DataType::Float64)
}

type BinaryNode = fn(u32, u32) -> Node<'static>;

fn get_comparison_node(operator: Operator) -> Option<BinaryNode> {
    Some(match operator {
        Operator::Eq => Node::Equal,
        Operator::NotEq => Node::NotEqual,
        Operator::Lt => Node::Less,
        Operator::LtEq => Node::LessEqual,
        Operator::Gt => Node::Greater,
        Operator::GtEq => Node::GreaterEqual,
        _ => return None,
    })
}

struct Translator<'a> {
    schema: &'a Schema,
    inputs: StockColumns,
    expressions: Expressions,
}

impl<'a> Translator<'a> {
    fn try_new(schema: &'a Schema, inputs: Vec<Expr>) -> Option<Self> {
        let mut distinct_inputs = Vec::new();
        for input in inputs {
            if !distinct_inputs.iter().any(|other| has_same_values(other, &input)) {
                distinct_inputs.push(input);
            }
        }
        let inputs = StockColumns::try_new(distinct_inputs, schema)?;
        Some(Self { schema, expressions: Expressions::new(&inputs.schema), inputs })
    }

    /// Returns the column of `expr`, which is not a literal node.
    fn translate(&mut self, expr: &Expr, depth: usize) -> Option<u32> {
        if let Some(index) = self.inputs.exprs.iter().position(|input| has_same_values(input, expr))
        {
            return index.try_into().ok();
        }
        if depth == MAX_DEPTH {
            return None;
        }
        let depth = depth + 1;
        if let Some(binary) = expr.downcast_ref::<BinaryExpr>() {
            return self.translate_binary(binary, depth);
        }
        if let Some(cast) = expr.downcast_ref::<CastExpr>() {
            return self.translate_cast(cast, depth);
        }
        if let Some(in_list) = expr.downcast_ref::<InListExpr>() {
            return self.translate_in_list(in_list, depth);
        }
        let node = if let Some(not) = expr.downcast_ref::<NotExpr>() {
            Node::Not(self.translate_mask(not.arg(), depth)?)
        } else if let Some(is_null) = expr.downcast_ref::<IsNullExpr>() {
            Node::IsNull(self.translate_flat_column(is_null.arg(), depth)?)
        } else {
            let is_not_null = expr.downcast_ref::<IsNotNullExpr>()?;
            Node::IsNotNull(self.translate_flat_column(is_not_null.arg(), depth)?)
        };
        self.expressions.add(node).ok()
    }

    fn translate_mask(&mut self, expr: &Expr, depth: usize) -> Option<u32> {
        let column = self.translate(expr, depth)?;
        (self.get_type(expr)? == DataType::Boolean).then_some(column)
    }

    fn translate_flat_column(&mut self, expr: &Expr, depth: usize) -> Option<u32> {
        let column = self.translate(expr, depth)?;
        let data_type = self.get_type(expr)?;
        (has_same_order(&data_type) || is_float(&data_type)).then_some(column)
    }

    fn translate_operand(&mut self, expr: &Expr, depth: usize) -> Option<u32> {
        match get_literal(expr) {
            Some(value) => self.add_literal(value),
            None => self.translate(expr, depth),
        }
    }

    fn translate_binary(&mut self, binary: &BinaryExpr, depth: usize) -> Option<u32> {
        let (left, right) = (binary.left(), binary.right());
        let make_logic_node: BinaryNode = match *binary.op() {
            Operator::And => Node::And,
            Operator::Or => Node::Or,
            Operator::Plus => return self.translate_arithmetic(Node::Add, binary, depth),
            Operator::Minus => return self.translate_arithmetic(Node::Subtract, binary, depth),
            Operator::Multiply => return self.translate_arithmetic(Node::Multiply, binary, depth),
            operator if left.is::<Literal>() => {
                return self.translate_comparison(right, operator.swap()?, left, depth);
            }
            operator => return self.translate_comparison(left, operator, right, depth),
        };
        let (left, right) = (self.translate_mask(left, depth)?, self.translate_mask(right, depth)?);
        self.expressions.add(make_logic_node(left, right)).ok()
    }

    fn translate_arithmetic(
        &mut self,
        make_node: BinaryNode,
        binary: &BinaryExpr,
        depth: usize,
    ) -> Option<u32> {
        let (left, right) = (binary.left(), binary.right());
        // A result has the storage of its wider operand, so one operand needs no cast.
        let mut operands = [left, right];
        for operand in &mut operands {
            let source = remove_casts(operand, self.schema, is_storage_cast);
            if !Arc::ptr_eq(source, operand) {
                *operand = source;
                break;
            }
        }
        let [left_column, right_column] = operands.map(|expr| self.translate_operand(expr, depth));
        let node = make_node(left_column?, right_column?);
        let mut options = NodeOptions::default();
        match (self.get_type(left)?, self.get_type(right)?) {
            (DataType::Decimal128(..), DataType::Decimal128(..)) => options.ignore_precision = true,
            (left_type, right_type) if left_type != right_type => return None,
            // Equality is the only public access to `fail_on_overflow`, which is false by default.
            (data_type, _) if data_type.is_integer() => {
                options.wrap =
                    *binary == BinaryExpr::new(left.clone(), *binary.op(), right.clone());
            }
            (data_type, _) if is_float(&data_type) => {}
            _ => return None,
        }
        self.expressions.add_with_options(node, options).ok()
    }

    fn translate_comparison(
        &mut self,
        left: &Expr,
        operator: Operator,
        right: &Expr,
        depth: usize,
    ) -> Option<u32> {
        let make_node = get_comparison_node(operator)?;
        // The kernels compare numbers of different types exactly.
        let left_column = self.translate(remove_casts(left, self.schema, is_exact_cast), depth)?;
        let data_type = self.get_type(left)?;
        if data_type != self.get_type(right)? {
            return None;
        }
        if has_same_order(&data_type) {
            let right = remove_casts(right, self.schema, is_exact_cast);
            let right_column = self.translate_operand(right, depth)?;
            return self.expressions.add(make_node(left_column, right_column)).ok();
        }
        // DataFusion uses the total order of floats, except that -0.0 equals 0.0. A comparison with
        // a zero therefore needs IEEE equality, or the zero that puts both on the same side.
        let mut literal = get_literal(right).filter(|_| is_float(&data_type))?.clone().normalize();
        let is_zero = literal == ScalarValue::new_zero(&data_type).ok()?;
        if is_zero && matches!(operator, Operator::Lt | Operator::GtEq) {
            literal = ScalarValue::Float64(Some(-0.0)).cast_to(&data_type).ok()?;
        }
        let total_order = !(is_zero && matches!(operator, Operator::Eq | Operator::NotEq));
        let node = make_node(left_column, self.add_literal(&literal)?);
        self.expressions
            .add_with_options(node, NodeOptions { total_order, ..Default::default() })
            .ok()
    }

    /// A product with 1 of the target type converts the other operand.
    fn translate_cast(&mut self, cast: &CastExpr, depth: usize) -> Option<u32> {
        let column = self.translate(cast.expr(), depth)?;
        let (from, to) = (self.get_type(cast.expr())?, cast.cast_type());
        let is_to_decimal = from.is_integer()
            && matches!(to, DataType::Decimal128(_, 0))
            && is_exact_cast(&from, to);
        let one = if is_storage_cast(&from, to) {
            ScalarValue::Decimal128(Some(1), 1, 0)
        } else if is_to_decimal || is_widening_cast(&from, to) {
            ScalarValue::new_one(to).ok()?
        } else {
            return None;
        };
        let one = self.add_literal(&one)?;
        self.expressions.add(Node::Multiply(column, one)).ok()
    }

    fn translate_in_list(&mut self, in_list: &InListExpr, depth: usize) -> Option<u32> {
        let column =
            self.translate(remove_casts(in_list.expr(), self.schema, is_exact_cast), depth)?;
        let items = in_list.list().iter().map(|item| get_literal(item).cloned());
        let items = ScalarValue::iter_to_array(items.collect::<Option<Vec<_>>>()?).ok()?;
        if *items.data_type() != self.get_type(in_list.expr())?
            || !has_same_order(items.data_type())
        {
            return None;
        }
        let is_in = self.expressions.add(Node::In(column, &items)).ok()?;
        if in_list.negated() { self.expressions.add(Node::Not(is_in)).ok() } else { Some(is_in) }
    }

    fn add_literal(&mut self, value: &ScalarValue) -> Option<u32> {
        self.expressions.add(Node::Literal(&value.to_array().ok()?)).ok()
    }

    fn get_type(&self, expr: &Expr) -> Option<DataType> {
        expr.data_type(self.schema).ok()
    }
}
