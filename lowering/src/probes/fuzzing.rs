//! `-fsanitize=fuzzer`: what libFuzzer learns of a run, by the interface of SanitizerCoverage.
//!
//! | At | The code |
//! |---|---|
//! | A function's entry, and each edge out of a fork | Increments a byte |
//! | A comparison of integers, or a switch | Reports the operands |
//! | An indirect call | Reports the callee |
//!
//! The optimiser has run by then, so nothing that it removes is counted. The bytes of all objects go
//! in one section, and a table in another has two words for each byte: an address of code, and 1 for a
//! function's entry. A block has no symbol, so that address is always its function's.

use cxxlift_abi::{Align, Checks, Result, TypeId, Visibility};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    BlockId, Case, Compare, Convert, Definition, Exit, Moment, Mutability, Op, Scalar, Section,
    SymbolId, Value,
};
use cxxlift_itanium::Entity;

use super::insertions::{Insertions, Point};
use super::{CounterUpdate, Record};
use crate::Module;

/// Clang's objects register their own sections, at priority 2. libFuzzer pairs the bytes with the table
/// by order, and ignores a repeated registration only if no other has come between.
const PRIORITY: u16 = 3;

/// A section, and the names that the linker gives to its bounds.
type Bounded = (&'static str, [&'static str; 2]);

const COUNTERS: Bounded = (
    "__cxxlift_cntrs",
    ["__start___cxxlift_cntrs", "__stop___cxxlift_cntrs"],
);
const TABLE: Bounded = (
    "__cxxlift_pcs",
    ["__start___cxxlift_pcs", "__stop___cxxlift_pcs"],
);

/// For each width, the function for two variables, and the one for a constant and a variable.
const COMPARISONS: [(Scalar, TypeId, [&str; 2]); 4] = [
    (
        Scalar::I8,
        TypeId::UNSIGNED_CHAR,
        [
            "__sanitizer_cov_trace_cmp1",
            "__sanitizer_cov_trace_const_cmp1",
        ],
    ),
    (
        Scalar::I16,
        TypeId::UNSIGNED_SHORT,
        [
            "__sanitizer_cov_trace_cmp2",
            "__sanitizer_cov_trace_const_cmp2",
        ],
    ),
    (
        Scalar::I32,
        TypeId::UNSIGNED_INT,
        [
            "__sanitizer_cov_trace_cmp4",
            "__sanitizer_cov_trace_const_cmp4",
        ],
    ),
    (
        Scalar::I64,
        TypeId::UNSIGNED_LONG,
        [
            "__sanitizer_cov_trace_cmp8",
            "__sanitizer_cov_trace_const_cmp8",
        ],
    ),
];

/// A longer range of cases is reported by its two ends alone.
const MOST_CASES_IN_RANGE: u64 = 64;

impl Module {
    pub(crate) fn guide_fuzzer(&mut self) -> Result<()> {
        if !self.options.checks().has(Checks::FUZZER) {
            return Ok(());
        }
        let counters = self.declare_probe_data("__sancov_counters");
        let (mut table, mut cfg, mut count) = (Record::default(), Cfg::default(), 0);
        for function in self.program.symbols.keys() {
            let symbol = &mut self.program.symbols[function];
            let is_exempt = symbol.traits.unchecked.has(Checks::FUZZER);
            // An internal member of a group is gone if the linker keeps another object's group.
            let address = symbol.group.unwrap_or(function);
            let mut body = match std::mem::take(&mut symbol.definition) {
                Definition::Body(body) if !is_exempt => body,
                other => {
                    symbol.definition = other;
                    continue;
                }
            };
            cfg.compute(&body);
            let mut code = Insertions::new(&mut body);
            for point in places_to_count(&mut code, &cfg) {
                code.increment(point, (counters, count), Scalar::I8, CounterUpdate::Plain);
                table.address(address, 0);
                table.word((point == Point::ENTRY).into());
                count += 1;
            }
            for &block in cfg.order() {
                self.report_operands(&mut code, block)?;
            }
            code.finish();
            self.program.symbols[function].definition = Definition::Body(body);
        }
        if count == 0 {
            return Ok(());
        }
        self.define_probe_data(counters, super::zeros(count));
        self.program.symbols[counters].align = Align::ONE;
        let table = self.add_probe_data("__sancov_pcs", table.into_data(Mutability::Writable));
        let (counters, table) = (self.gather(counters, COUNTERS)?, self.gather(table, TABLE)?);
        let calls: [(_, &[_]); 2] = [
            ("__sanitizer_cov_8bit_counters_init", &counters),
            ("__sanitizer_cov_pcs_init", &table),
        ];
        self.notify_runtime("__sancov_start", (Moment::Start, PRIORITY), &calls)
    }

    /// Puts data in a section, and gives the section's bounds in this program or shared library.
    fn gather(&mut self, data: SymbolId, (section, bounds): Bounded) -> Result<[SymbolId; 2]> {
        let symbol = &mut self.program.symbols[data];
        (symbol.section, symbol.is_retained) = (Some(Section::named(section)), true);
        let [start, end] = bounds.map(|name| self.symbol(Entity::RuntimeObject(name)));
        let bounds = [start?, end?];
        for bound in bounds {
            self.program.symbols[bound].visibility = Visibility::Hidden;
        }
        Ok(bounds)
    }

    fn report_operands(&mut self, code: &mut Insertions, block: BlockId) -> Result<()> {
        let length = code.body.blocks[block].insts.len();
        for index in 0..length {
            let point = Point { block, index };
            match code.body.op(code.body.blocks[block].insts[index]) {
                Op::Compare(relation, a, b) => {
                    self.report_comparison(code, point, relation, a, b)?
                }
                Op::Call(call) => {
                    let callee = code.body.calls[call].callee;
                    if !code.body.op(callee).floats() {
                        let name = "__sanitizer_cov_trace_pc_indir";
                        code.call(
                            point,
                            self.routine(name, &[TypeId::VOID_POINTER])?,
                            &[callee],
                        );
                    }
                }
                _ => {}
            }
        }
        if let Exit::Switch(mut value, ref cases) = code.body.blocks[block].exit
            && !cases.is_empty()
        {
            let (index, ty) = (length, code.body.ty(value));
            let point = Point { block, index };
            let table = table_of_cases(cases, ty).into_data(Mutability::ReadOnly);
            let table = code.address(self.add_probe_data("__sancov_cases", table));
            if ty != Scalar::I64 {
                let widen = Op::Convert(Convert::ZeroExtend, value);
                value = code.add(point, widen, Some(Scalar::I64));
            }
            let parameters = [TypeId::UNSIGNED_LONG, TypeId::VOID_POINTER];
            let routine = self.routine("__sanitizer_cov_trace_switch", &parameters)?;
            code.call(point, routine, &[value, table]);
        }
        Ok(())
    }

    fn report_comparison(
        &mut self,
        code: &mut Insertions,
        point: Point,
        relation: Compare,
        a: Value,
        b: Value,
    ) -> Result<()> {
        let width = code.body.ty(a);
        let Some(&(_, ty, names)) = COMPARISONS.iter().find(|it| it.0 == width) else {
            return Ok(());
        };
        let is_equality = matches!(relation, Compare::Eq | Compare::Ne);
        let (name, operands) = match [a, b].map(|it| code.body.op(it)) {
            [Op::Const(_), Op::Const(_)] => return Ok(()),
            // Nearly all of these test a pointer, which no input can spell.
            [_, Op::Const(0)] if is_equality && width == Scalar::I64 => return Ok(()),
            [Op::Const(_), _] => (names[1], [a, b]),
            [_, Op::Const(_)] => (names[1], [b, a]),
            [a, b] if a.floats() || b.floats() => return Ok(()),
            _ => (names[0], [a, b]),
        };
        code.call(point, self.routine(name, &[ty; 2])?, &operands);
        Ok(())
    }
}

/// Any other block runs exactly when one of these is passed.
fn places_to_count(code: &mut Insertions, cfg: &Cfg) -> Vec<Point> {
    let mut points = vec![Point::ENTRY];
    for &id in cfg.order() {
        let block = &code.body.blocks[id];
        let edges = match block.exit {
            Exit::Branch(_) | Exit::Switch(..) => 0..block.edges.len(),
            Exit::Invoke(_) => 1..2,
            _ => continue,
        };
        points.extend(edges.map(|edge| code.on_edge(cfg, id, edge)));
    }
    points
}

/// The number of cases, their width in bits, and the cases in ascending order.
fn table_of_cases(cases: &[Case], ty: Scalar) -> Record {
    let values = cases.iter().flat_map(|case| {
        let step = match case.high - case.low {
            span if span < MOST_CASES_IN_RANGE => 1,
            span => span as usize,
        };
        (case.low..=case.high).step_by(step)
    });
    let mut table = Record::default();
    table.word(values.clone().count() as u64);
    table.word(ty.size().bits().get());
    values.for_each(|value| table.word(value));
    table
}
