//! Writes the slots and blocks of a function.

use super::{displaced, list, quoted, signatures};
use crate::cfg::Cfg;
use crate::{
    Access, BlockId, Body, Clause, Edge, Exit, Op, Program, Scalar, ScopeId, SymbolId, Throws,
    Value,
};

/// One instruction, with symbols by their ids.
pub(crate) fn describe_inst(body: &Body, value: Value) -> String {
    let name = &|symbol: SymbolId| symbol.to_string();
    Printer {
        body,
        name,
        program: None,
    }
    .inst(value)
}

/// How a block ends, with symbols by their ids.
pub(crate) fn describe_exit(body: &Body, block: BlockId) -> String {
    let name = &|symbol: SymbolId| symbol.to_string();
    Printer {
        body,
        name,
        program: None,
    }
    .exit(block)
}

pub(super) struct Printer<'a> {
    pub body: &'a Body,
    pub name: &'a dyn Fn(SymbolId) -> String,
    /// Without the program, signatures and the types in filters are not shown.
    pub program: Option<&'a Program>,
}

impl Printer<'_> {
    pub fn body(&self, program: &Program, lines: &mut Vec<String>) {
        let body = self.body;
        for (id, scope) in body.scopes.iter().skip(1) {
            lines.push(format!("    {id}: in {}", scope.parent));
        }
        for (id, slot) in &body.slots {
            let (size, align) = (slot.size, slot.align.get());
            let mut line = format!("    {id}: {size} bytes, align {align}");
            if slot.scope != ScopeId::ROOT {
                line += &format!(", in {:?}", slot.scope);
            }
            if slot.arrays != crate::Arrays::None {
                line += &format!(", arrays {:?}", slot.arrays);
            }
            if let Some(local) = slot.local {
                line += &format!(", variable {}", quoted(&program.locals[local].name));
            }
            lines.push(line);
        }
        for (position, pointee) in body.pointees.iter().enumerate() {
            let restricted = if pointee.is_restricted {
                " restricted"
            } else {
                ""
            };
            if *pointee != crate::Pointee::default() {
                lines.push(format!(
                    "    pointee {position}: {} bytes{restricted}",
                    pointee.readable
                ));
            }
        }
        let mut cfg = Cfg::default();
        cfg.compute(body);
        for (id, block) in &body.blocks {
            if cfg.is_reachable(id) {
                let parameters = self.definitions(&block.parameters);
                let cold = if block.is_cold { " cold" } else { "" };
                let unlikely = if block.is_unlikely { " unlikely" } else { "" };
                lines.push(format!("  {id:?}({parameters}){cold}{unlikely}:"));
                let insts = block.insts.iter().map(|&value| self.inst(value));
                let texts = insts.chain([self.exit(id)]);
                lines.extend(texts.map(|text| format!("    {text}")));
            }
        }
    }

    fn definitions(&self, values: &[Value]) -> String {
        list(values, |&value| match self.body.values[value].ty {
            Some(ty) => format!("{value:?}: {ty:?}"),
            None => format!("{value:?}"),
        })
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values, |&value| self.operand(value))
    }

    fn operand(&self, value: Value) -> String {
        let inst = &self.body.values[value];
        match (inst.op, inst.ty) {
            (Op::Const(bits), Some(Scalar::F32)) if f32::from_bits(bits as u32).is_finite() => {
                format!("{:?}f", f32::from_bits(bits as u32))
            }
            (Op::Const(bits), Some(Scalar::F64)) if f64::from_bits(bits).is_finite() => {
                format!("{:?}", f64::from_bits(bits))
            }
            (Op::Const(bits), Some(Scalar::I64)) => format!("{}", bits as i64),
            (Op::Const(bits), Some(ty)) => format!("{bits}:{ty:?}"),
            (Op::Slot(slot, offset), _) => displaced(format!("{slot:?}"), offset),
            (Op::Symbol(symbol, offset), _) => displaced((self.name)(symbol), offset),
            (Op::SelectorOf(clause), _) => format!("SelectorOf({})", self.clause(clause)),
            (Op::Undefined, Some(ty)) => format!("Undefined:{ty:?}"),
            (op, _) if op.floats() => format!("{op:?}"),
            _ => format!("{value:?}"),
        }
    }

    fn clause(&self, clause: Clause) -> String {
        match clause {
            Clause::Type(symbol) => (self.name)(symbol),
            Clause::Any => "...".into(),
            Clause::Filter(filter) => match self.program {
                Some(program) => format!(
                    "Filter({})",
                    list(&program.filters[filter], |&ty| (self.name)(ty))
                ),
                None => filter.to_string(),
            },
        }
    }

    fn place(&self, address: Value, offset: i32, access: Access) -> String {
        // After a floating address, a sign would read as a part of that address.
        let place = match self.body.op(address).floats() && offset != 0 {
            true => format!("{}, {offset:+}", self.operand(address)),
            false => displaced(self.operand(address), offset),
        };
        match access {
            Access::Plain => format!("[{place}]"),
            _ => format!("{access:?} [{place}]"),
        }
    }

    fn inst(&self, value: Value) -> String {
        let inst = &self.body.values[value];
        let mut operands = Vec::new();
        self.body.operands(value, |operand| operands.push(operand));
        let operands = self.operands(&operands);
        let text = match inst.op {
            Op::Unary(op, _) => format!("{op:?} {operands}"),
            Op::Binary(op, ..) if inst.promises.is_exact => format!("{op:?} {operands} exact"),
            Op::Binary(op, ..) => format!("{op:?} {operands}"),
            Op::Compare(op, ..) => format!("{op:?} {operands}"),
            Op::Convert(op, _) => format!("{op:?} {operands}"),
            Op::Half(half, _) => format!("{half:?} {operands}"),
            Op::Overflows(op, ..) => format!("Overflows {op:?} {operands}"),
            Op::Update(op, ..) => format!("Update {op:?} {operands}"),
            Op::Select(..) => format!("Select {operands}"),
            Op::Join(..) => format!("Join {operands}"),
            Op::Packed(op, ..) => format!("{op:?} {operands}"),
            Op::Snippet(id, _, purity) => {
                let text = self.program.map(|program| quoted(&*program.snippets[id]));
                let text = text.unwrap_or_else(|| id.to_string());
                format!("Snippet {purity:?} {text}({operands})")
            }
            Op::Check(test, report, _) => format!("Check {test:?} {report}({operands})"),
            Op::Splat(_) => format!("Splat {operands}"),
            Op::ExtractLane(_, lane) => format!("ExtractLane {operands}, lane {lane}"),
            Op::InsertLane(.., lane) => format!("InsertLane {operands}, lane {lane}"),
            Op::Copy { size, .. } => format!("Copy {operands}, {size} bytes"),
            Op::Fill { byte, size, .. } => format!("Fill {operands}, {size} bytes of {byte}"),
            Op::CompareExchange { .. } => format!("CompareExchange {operands}"),
            Op::Allocate(kind, _) => format!("Allocate {kind:?} {operands}"),
            Op::Release(_) => format!("Release {operands}"),
            Op::VaStart(_) => format!("VaStart {operands}"),
            Op::ThreadLocal(symbol) => format!("ThreadLocal {}", (self.name)(symbol)),
            Op::Load {
                address,
                offset,
                access,
            } => format!("Load {}", self.place(address, offset, access)),
            Op::Store {
                address,
                offset,
                value,
                access,
            } => {
                let place = self.place(address, offset, access);
                format!("Store {place}, {}", self.operand(value))
            }
            Op::Call(call) => {
                let call = &self.body.calls[call];
                let (callee, arguments) = (self.operand(call.callee), &call.arguments);
                let throws = match call.throws {
                    Throws::Never => " never_throws",
                    Throws::Propagates => "",
                    Throws::Terminates => " terminates",
                };
                let mut text = format!("Call {callee}({}){throws}", self.operands(arguments));
                text.extend(call.is_opaque.then_some(" opaque"));
                text.extend(call.is_tail.then_some(" tail"));
                if let Some((program, method)) = self.program.zip(call.method)
                    && let guesses @ [_, ..] = &program.methods[method].overriders[..]
                {
                    text += &format!(" guess({})", list(guesses, |&it| (self.name)(it)));
                }
                if inst.site.scope != ScopeId::ROOT {
                    text += &format!(" in {}", inst.site.scope);
                }
                if let Some(program) = self.program {
                    text += &signatures::print(&program.signatures[call.signature]);
                }
                return match call.results.is_empty() {
                    true => text,
                    false => format!("{} = {text}", self.definitions(&call.results)),
                };
            }
            op => format!("{op:?}"),
        };
        let text = text + &aliasing(inst.promises);
        match inst.ty {
            Some(_) => format!("{} = {text}", self.definitions(&[value])),
            None => text,
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        match edge.arguments.is_empty() {
            true => format!("{:?}", edge.to),
            false => format!("{:?}({})", edge.to, self.operands(&edge.arguments)),
        }
    }

    fn exit(&self, block: BlockId) -> String {
        let block = &self.body.blocks[block];
        let edges = list(&block.edges, |edge| self.edge(edge));
        match &block.exit {
            Exit::Jump => format!("Jump {edges}"),
            Exit::Branch(test) => format!("Branch {}, {edges}", self.operand(*test)),
            Exit::Switch(test, cases) => {
                let cases = list(cases, |case| match case.low == case.high {
                    true => format!("{}: edge {}", case.low, case.edge),
                    false => format!("{} to {}: edge {}", case.low, case.high, case.edge),
                });
                format!("Switch {} {{{cases}}}, {edges}", self.operand(*test))
            }
            Exit::Invoke(catches) => {
                let clauses = catches.clauses.iter().map(|&clause| self.clause(clause));
                let cleanup = catches.has_cleanup.then(|| "cleanup".into());
                let reasons = list(clauses.chain(cleanup), |text| text);
                format!("Invoke {{{reasons}}}, {edges}")
            }
            Exit::Return(values) if values.is_empty() => "Return".to_owned(),
            Exit::Return(values) => format!("Return {}", self.operands(values)),
            Exit::Resume(a, b) => format!("Resume {}", self.operands(&[*a, *b])),
            Exit::Terminate(exception) => format!("Terminate {}", self.operand(*exception)),
            Exit::Unreachable | Exit::Trap => format!("{:?}", block.exit),
        }
    }
}

/// The words for what is promised of the memory that an instruction touches or points to.
fn aliasing(promises: crate::Promises) -> String {
    let crate::Tag { kinds, member } = promises.tag;
    let mut text = String::from(if promises.stays_inside { " inside" } else { "" });
    if kinds != crate::Kinds::ALL {
        text += &format!(" kinds {}", kinds.0);
    }
    if member != crate::Member::UNKNOWN {
        let word = if member.is_aggregate() {
            "aggregate"
        } else {
            "member"
        };
        text += &format!(" {word} {} at {}", member.class(), member.offset());
    }
    text
}
