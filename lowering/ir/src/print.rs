//! A dump of a program for people to read. Nothing parses it.
//!
//! Floating values are written where they are used. Blocks that nothing reaches are left out.

use cxxlift_abi::Result;
use cxxlift_itanium::Entity;

use super::cfg::Cfg;
use super::{
    Access, BlockId, Body, Clause, Data, Definition, Edge, EntityRef, Exit, Op, Program, Scalar,
    ScopeId, SymbolId, SymbolName, Throws, Value,
};

/// The text of every defined symbol.
pub fn print(program: &Program, mangle: impl Fn(&Entity) -> Result<String>) -> Result<String> {
    let mut names = Vec::new();
    for (index, symbol) in program.symbols.values().enumerate() {
        names.push(match &symbol.name {
            SymbolName::Entity(entity) => match mangle(entity) {
                Ok(name) => name,
                // A symbol that was inlined everywhere need not have a name.
                Err(_) if matches!(symbol.definition, Definition::None) => format!("sym{index}"),
                Err(error) => return Err(error),
            },
            SymbolName::Part(entity, suffix) => mangle(entity)? + suffix,
            SymbolName::Label(label) => format!("{label}.{index}"),
            SymbolName::Anonymous => format!("sym{index}"),
        });
    }
    let name = |symbol: SymbolId| format!("@{}", names[symbol.index()]);
    let mut lines = Vec::new();
    for (index, symbol) in program.symbols.values().enumerate() {
        let mut title = format!("{:?} {}", symbol.linkage, name(SymbolId::new(index)));
        let traits = symbol.traits;
        let marks = [
            (traits.never_throws, " never_throws"),
            (traits.never_returns, " never_returns"),
            (traits.is_cold, " cold"),
        ];
        title.extend(marks.iter().filter(|mark| mark.0).map(|mark| mark.1));
        match &symbol.definition {
            Definition::None => continue,
            Definition::Body(body) => {
                lines.push(format!("function {title}"));
                Printer { body, name: &name }.body(program, &mut lines);
            }
            Definition::Data(data) => {
                let (size, mutability) = (data.size, data.mutability);
                lines.push(format!("data {title}: {size} bytes, {mutability:?}"));
                print_data(data, &name, &mut lines);
            }
            Definition::Alias(target) => lines.push(format!("alias {title} = {}", name(*target))),
            Definition::Assembly(text) => lines.push(format!("assembly {title}\n{text}")),
            Definition::Trampoline(actor) => {
                lines.push(format!("trampoline {title} = {}", name(*actor)))
            }
            Definition::Thunk {
                target, adjustment, ..
            } => lines.push(format!("thunk {title} = {} {adjustment:?}", name(*target))),
        }
        lines.push(String::new());
    }
    Ok(lines.join("\n"))
}

fn print_data(data: &Data, name: &dyn Fn(SymbolId) -> String, lines: &mut Vec<String>) {
    if data.bytes.iter().any(|&byte| byte != 0) {
        lines.push(format!("    \"{}\"", data.bytes.escape_ascii()));
    }
    for relocation in &data.relocations {
        let (position, kind) = (relocation.position, relocation.kind);
        let target = displaced(name(relocation.target), relocation.addend.get());
        lines.push(format!("    {position}: {kind:?} {target}"));
    }
}

/// One instruction, with symbols by their ids.
pub fn describe_inst(body: &Body, value: Value) -> String {
    let name = &|symbol| format!("{symbol:?}");
    Printer { body, name }.inst(value)
}

/// How a block ends, with symbols by their ids.
pub fn describe_exit(body: &Body, block: BlockId) -> String {
    let name = &|symbol| format!("{symbol:?}");
    Printer { body, name }.exit(block)
}

fn displaced(base: String, offset: impl Into<i64>) -> String {
    match offset.into() {
        0 => base,
        offset => format!("{base}{offset:+}"),
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

struct Printer<'a> {
    body: &'a Body,
    name: &'a dyn Fn(SymbolId) -> String,
}

impl Printer<'_> {
    fn body(&self, program: &Program, lines: &mut Vec<String>) {
        let body = self.body;
        for (index, slot) in body.slots.values().enumerate() {
            let (size, align) = (slot.size, slot.align.get());
            let mut line = format!("    slot{index}: {size} bytes, align {align}");
            if slot.scope != ScopeId::ROOT {
                line += &format!(", in {:?}", slot.scope);
            }
            if let Some(local) = slot.local {
                line += &format!("  ; {}", program.locals[local].name);
            }
            lines.push(line);
        }
        let mut cfg = Cfg::default();
        cfg.compute(body);
        for (index, block) in body.blocks.values().enumerate() {
            let id = BlockId::new(index);
            if cfg.is_reachable(id) {
                let parameters = self.definitions(&block.parameters);
                let cold = if block.is_cold { " cold" } else { "" };
                lines.push(format!("  {id:?}({parameters}){cold}:"));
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
            (Op::Const(bits), Some(Scalar::F32)) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Const(bits), Some(Scalar::F64)) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(bits), Some(Scalar::I64)) => format!("{}", bits as i64),
            (Op::Const(bits), Some(ty)) => format!("{bits}:{ty:?}"),
            (Op::Slot(slot, offset), _) => displaced(format!("{slot:?}"), offset),
            (Op::Symbol(symbol, offset), _) => displaced((self.name)(symbol), offset),
            (Op::SelectorOf(clause), _) => format!("SelectorOf({})", self.clause(clause)),
            (op, _) if op.floats() => format!("{op:?}"),
            _ => format!("{value:?}"),
        }
    }

    fn clause(&self, clause: Clause) -> String {
        match clause {
            Clause::Type(symbol) => (self.name)(symbol),
            Clause::Any => "...".into(),
            Clause::Filter(filter) => format!("{filter:?}"),
        }
    }

    fn place(&self, address: Value, offset: i32, access: Access) -> String {
        let place = displaced(self.operand(address), offset);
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
            Op::Binary(op, ..) => format!("{op:?} {operands}"),
            Op::Compare(op, ..) => format!("{op:?} {operands}"),
            Op::Convert(op, _) => format!("{op:?} {operands}"),
            Op::Half(half, _) => format!("{half:?} {operands}"),
            Op::Overflows(op, ..) => format!("Overflows {op:?} {operands}"),
            Op::Update(op, ..) => format!("Update {op:?} {operands}"),
            Op::Select(..) => format!("Select {operands}"),
            Op::Join(..) => format!("Join {operands}"),
            Op::Packed(op, ..) => format!("{op:?} {operands}"),
            Op::Splat(_) => format!("Splat {operands}"),
            Op::ExtractLane(_, lane) => format!("ExtractLane {operands}, lane {lane}"),
            Op::InsertLane(.., lane) => format!("InsertLane {operands}, lane {lane}"),
            Op::Copy { size, .. } => format!("Copy {operands}, {size} bytes"),
            Op::Fill { byte, size, .. } => format!("Fill {operands}, {size} bytes of {byte}"),
            Op::CompareExchange { .. } => format!("CompareExchange {operands}"),
            Op::Allocate(_) => format!("Allocate {operands}"),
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
                let text = format!("Call {callee}({}){throws}", self.operands(arguments));
                return match call.results.is_empty() {
                    true => text,
                    false => format!("{} = {text}", self.definitions(&call.results)),
                };
            }
            op => format!("{op:?}"),
        };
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
                    false => format!("{}..={}: edge {}", case.low, case.high, case.edge),
                });
                format!("Switch {} {{{cases}}}, {edges}", self.operand(*test))
            }
            Exit::Invoke(catches) => {
                let clauses = catches.clauses.iter().map(|&clause| self.clause(clause));
                let cleanup = catches.has_cleanup.then(|| "cleanup".into());
                let reasons = list(clauses.chain(cleanup), |text| text);
                format!("Invoke {{{reasons}}}, {edges}")
            }
            Exit::Return(values) => format!("Return {}", self.operands(values)),
            Exit::Resume(a, b) => format!("Resume {}", self.operands(&[*a, *b])),
            Exit::Terminate(exception) => format!("Terminate {}", self.operand(*exception)),
            Exit::Unreachable | Exit::Trap => format!("{:?}", block.exit),
        }
    }
}
