//! Reads the slots and blocks of a function. Values and blocks keep the numbers that they have in text.

use cxxlift_abi::{InstructionSet, TypeId};

use super::parse::Parser;
use super::scanner::{Parsed, Scanner};
use super::signatures;
use crate::{
    Access, Allocation, Arrays, Binary, BlockId, Body, Call, Case, Catches, Clause, Compare,
    Convert, Edge, EntityRef, Exit, Fence, Half, Inst, Local, LocalRole, Op, Overflow, Packed,
    Purity, Scalar, Scope, ScopeId, Signature, SignatureId, Site, Slot, SlotId, Throws, Unary,
    Update, Value,
};

/// Reads a function's body from `lines`. `head` is the function's first line, read as far as its
/// signature.
pub(super) fn parse_body(
    parser: &mut Parser,
    head: &mut Scanner,
    lines: &[Scanner],
) -> Parsed<Body> {
    let mut instruction_set = InstructionSet::default();
    if head.eat("using(") {
        for extension in head.list(")", Scanner::string)? {
            instruction_set = (instruction_set.with(&extension))
                .or_else(|_| head.error("there is no such extension"))?;
        }
    }
    let written = signatures::parse(head)?;
    let results = match head.eat("->") {
        true => head.list("", Scanner::scalar)?,
        false => Vec::new(),
    };
    let mut reader = Reader {
        parser,
        body: Body {
            instruction_set,
            ..Body::new(SignatureId(0))
        },
        is_labelled: vec![false],
        current: None,
    };
    // A block may use what a later line defines, so all values and blocks are made first.
    for mut line in lines.iter().copied() {
        reader.declare(&mut line)?;
    }
    for mut line in lines.iter().copied() {
        reader.line(&mut line)?;
        line.finish()?;
    }
    if reader.current.is_some() || !reader.is_labelled[0] {
        return head.error("the function lacks b0, or its last block has no exit");
    }
    let parameters = reader.types(&reader.body.blocks[BlockId::ENTRY].parameters);
    reader.body.signature = reader.signature(head, written, &parameters, &results)?;
    Ok(reader.body)
}

/// The placeholder for a value number that the text does not define.
const GAP: Inst = Inst::new(Op::Parameter, None, Site::NONE);

struct Reader<'a> {
    parser: &'a mut Parser,
    body: Body,
    is_labelled: Vec<bool>,
    /// The block that has had its label, and not yet its exit.
    current: Option<BlockId>,
}

/// Reads values with their types, as in `v1: I32, v2: I8`, up to and including `end`.
fn definitions(line: &mut Scanner, end: &str) -> Parsed<Vec<(Value, Scalar)>> {
    line.list(end, |line| {
        let value = line.id("v").map_or_else(|| line.expected("a value"), Ok)?;
        line.expect(":")?;
        Ok((Value(value), line.scalar()?))
    })
}

/// What an instruction defines, if anything.
fn results(line: &mut Scanner) -> Parsed<Vec<(Value, Scalar)>> {
    match line.clone().id("v") {
        Some(_) => definitions(line, "="),
        None => Ok(Vec::new()),
    }
}

/// Reads what is promised of the memory that an instruction touches or points to.
fn aliasing(line: &mut Scanner, promises: &mut crate::Promises) -> Parsed<()> {
    promises.stays_inside = line.eat("inside");
    if line.eat("kinds") {
        promises.tag.kinds = crate::Kinds(line.number()?);
    }
    let is_aggregate = line.eat("aggregate");
    if is_aggregate || line.eat("member") {
        let class = line.number()?;
        line.expect("at")?;
        let member = crate::Member::new(class, line.number()?);
        promises.tag.member = if is_aggregate {
            member.as_aggregate()
        } else {
            member
        };
    }
    Ok(())
}

impl Reader<'_> {
    /// Makes the block that a line labels, and the values that it defines.
    fn declare(&mut self, line: &mut Scanner) -> Parsed<()> {
        let defined = match line.id("b").map(BlockId) {
            Some(block) => {
                while !self.body.blocks.is_valid(block) {
                    self.body.add_block();
                    self.is_labelled.push(false);
                }
                if std::mem::replace(&mut self.is_labelled[block.index()], true) {
                    return line.error(format!("{block} is defined twice"));
                }
                line.expect("(")?;
                definitions(line, ")")?
            }
            None => results(line)?,
        };
        for (value, ty) in defined {
            while !self.body.values.is_valid(value) {
                self.body.values.push(GAP);
            }
            if self.body.values[value].ty.replace(ty).is_some() {
                return line.error(format!("{value} is defined twice"));
            }
        }
        Ok(())
    }

    fn line(&mut self, line: &mut Scanner) -> Parsed<()> {
        let Some(block) = self.current else {
            return self.outside_block(line);
        };
        if let Some((exit, edges)) = self.exit(line)? {
            self.body.set_exit(block, exit, edges);
            self.current = None;
            return Ok(());
        }
        let results: Vec<Value> = results(line)?.into_iter().map(|(value, _)| value).collect();
        let inst = match (line.eat("Call"), &results[..]) {
            (true, _) => self.call(line, &results)?,
            (false, &[value]) => {
                self.body.values[value].op = self.op(line)?;
                self.body.values[value].promises.is_exact = line.eat("exact");
                value
            }
            (false, []) => {
                let op = self.op(line)?;
                self.body.values.push(Inst { op, ..GAP })
            }
            _ => return line.error("only a call has several results"),
        };
        aliasing(line, &mut self.body.values[inst].promises)?;
        self.body.blocks[block].insts.push(inst);
        Ok(())
    }

    fn outside_block(&mut self, line: &mut Scanner) -> Parsed<()> {
        if let Some(id) = line.id("b").map(BlockId) {
            line.expect("(")?;
            let block = &mut self.body.blocks[id];
            block.parameters = definitions(line, ")")?.into_iter().map(|it| it.0).collect();
            block.is_cold = line.eat("cold");
            block.is_unlikely = line.eat("unlikely");
            self.current = Some(id);
            line.expect(":")
        } else if line.eat(&self.body.scopes.next_key().to_string()) {
            line.expect(":").and_then(|()| line.expect("in"))?;
            let (parent, inlined) = (self.scope(line)?, None);
            self.body.scopes.push(Scope { parent, inlined });
            Ok(())
        } else if line.eat(&self.body.slots.next_key().to_string()) {
            let slot = self.slot(line)?;
            self.body.slots.push(slot);
            Ok(())
        } else if line.eat("pointee") {
            let position = usize::from(line.number::<u16>()?);
            line.expect(":")?;
            let readable = line.number()?;
            line.expect("bytes")?;
            let is_restricted = line.eat("restricted");
            let pointees = &mut self.body.pointees;
            pointees.resize(pointees.len().max(position + 1), Default::default());
            pointees[position] = crate::Pointee {
                readable,
                is_restricted,
            };
            Ok(())
        } else {
            line.expected("a block, or the next scope or slot")
        }
    }

    fn slot(&mut self, line: &mut Scanner) -> Parsed<Slot> {
        line.expect(":")?;
        let size = line.size()?;
        ["bytes", ",", "align"]
            .into_iter()
            .try_for_each(|text| line.expect(text))?;
        let mut slot = Slot {
            size,
            align: line.align()?,
            scope: ScopeId::ROOT,
            local: None,
            arrays: Arrays::None,
        };
        while line.eat(",") {
            if line.eat("in") {
                slot.scope = self.scope(line)?;
                continue;
            }
            if line.eat("arrays") {
                use Arrays::{Member, MemberBuffer, Whole, WholeBuffer};
                slot.arrays = line.choice(
                    "a kind of array",
                    &[MemberBuffer, WholeBuffer, Member, Whole],
                )?;
                continue;
            }
            line.expect("variable")?;
            slot.local = Some(self.parser.program.locals.push(Local {
                name: line.string()?,
                ty: TypeId::VOID,
                spelling: None,
                location: None,
                role: LocalRole::Variable,
                length: None,
            }));
        }
        Ok(slot)
    }

    fn scope(&self, line: &mut Scanner) -> Parsed<ScopeId> {
        let scope = line
            .id("scope")
            .map(ScopeId)
            .filter(|&it| self.body.scopes.is_valid(it));
        scope.map_or_else(
            || line.error("expected a scope that an earlier line defines"),
            Ok,
        )
    }

    fn types(&self, values: &[Value]) -> Vec<Scalar> {
        values.iter().map(|&value| self.body.ty(value)).collect()
    }

    fn signature(
        &mut self,
        line: &Scanner,
        written: Option<Signature>,
        parameters: &[Scalar],
        results: &[Scalar],
    ) -> Parsed<SignatureId> {
        match written.or_else(|| signatures::plain(parameters, results)) {
            Some(signature) => Ok(self.parser.intern(signature)),
            None => line.error("these types need `passing(...)`"),
        }
    }

    fn operand(&mut self, line: &mut Scanner) -> Parsed<Value> {
        if let Some(value) = line.id("v").map(Value) {
            let is_defined = (self.body.values.get(value))
                .is_some_and(|inst| inst.ty.is_some() && !inst.op.floats());
            return match is_defined {
                true => Ok(value),
                false => line.error(format!("{value} is not defined")),
            };
        }
        let (op, ty) = if let Some(slot) = line.id("slot").map(SlotId) {
            if !self.body.slots.is_valid(slot) {
                return line.error(format!("{slot} is not defined"));
            }
            (Op::Slot(slot, line.offset()?), Scalar::I64)
        } else if line.starts_with('@') {
            (
                Op::Symbol(self.parser.reference(line)?, line.offset()?),
                Scalar::I64,
            )
        } else if line.eat("SelectorOf(") {
            let clause = self.clause(line)?;
            line.expect(")")?;
            (Op::SelectorOf(clause), Scalar::I64)
        } else if line.eat("Undefined:") {
            (Op::Undefined, line.scalar()?)
        } else if let Some(op) = line.one_of(&[Op::Exception, Op::Selector]) {
            (op, Scalar::I64)
        } else {
            constant(line)?
        };
        Ok(self.body.add_value(op, ty))
    }

    fn operands<const COUNT: usize>(&mut self, line: &mut Scanner) -> Parsed<[Value; COUNT]> {
        let mut values = [Value(0); COUNT];
        for (index, value) in values.iter_mut().enumerate() {
            if index > 0 {
                line.expect(",")?;
            }
            *value = self.operand(line)?;
        }
        Ok(values)
    }

    fn clause(&mut self, line: &mut Scanner) -> Parsed<Clause> {
        if line.eat("...") {
            return Ok(Clause::Any);
        }
        if !line.eat("Filter(") {
            return self.parser.reference(line).map(Clause::Type);
        }
        let types = line.list(")", |line| self.parser.reference(line))?;
        let filters = &mut self.parser.program.filters;
        let known = filters.keys().find(|&filter| filters[filter] == types);
        Ok(Clause::Filter(known.unwrap_or_else(|| filters.push(types))))
    }

    fn place(&mut self, line: &mut Scanner) -> Parsed<(Access, Value, i32)> {
        let access = line.try_word(Access::named).unwrap_or(Access::Plain);
        line.expect("[")?;
        let address = self.operand(line)?;
        let place = (
            access,
            address,
            if line.eat(",") {
                line.number()?
            } else {
                line.offset()?
            },
        );
        line.expect("]").map(|()| place)
    }

    fn op(&mut self, line: &mut Scanner) -> Parsed<Op> {
        if let Some(op) = line.try_word(Unary::named) {
            return self.operand(line).map(|a| Op::Unary(op, a));
        } else if let Some(op) = line.try_word(Binary::named) {
            return self.operands(line).map(|[a, b]| Op::Binary(op, a, b));
        } else if let Some(op) = line.try_word(Compare::named) {
            return self.operands(line).map(|[a, b]| Op::Compare(op, a, b));
        } else if let Some(op) = line.try_word(Convert::named) {
            return self.operand(line).map(|a| Op::Convert(op, a));
        } else if let Some(half) = line.try_word(Half::named) {
            return self.operand(line).map(|a| Op::Half(half, a));
        }
        let start = *line;
        Ok(match line.word() {
            "Load" => {
                let (access, address, offset) = self.place(line)?;
                Op::Load {
                    address,
                    offset,
                    access,
                }
            }
            "Store" => {
                let (access, address, offset) = self.place(line)?;
                let value = line.expect(",").and_then(|()| self.operand(line))?;
                Op::Store {
                    address,
                    offset,
                    value,
                    access,
                }
            }
            "Overflows" => {
                let op = line.known("an operation", Overflow::named)?;
                self.operands(line).map(|[a, b]| Op::Overflows(op, a, b))?
            }
            "Update" => {
                let op = line.known("an operation", Update::named)?;
                self.operands(line).map(|[a, b]| Op::Update(op, a, b))?
            }
            "Select" => self.operands(line).map(|[a, b, c]| Op::Select(a, b, c))?,
            "Join" => self.operands(line).map(|[a, b]| Op::Join(a, b))?,
            "Snippet" => {
                let purity = line.known("Pure or Impure", Purity::named)?;
                let (text, all) = (line.string()?, &mut self.parser.program.snippets);
                let known = all.iter().find(|(_, it)| ***it == text).map(|(id, _)| id);
                let text = known.unwrap_or_else(|| all.push(text.into()));
                line.expect("(")?;
                let inputs = line.list(")", |line| self.operand(line))?;
                if inputs.len() > 4 {
                    return line.error("a snippet has at most four inputs");
                }
                Op::Snippet(text, inputs[..].into(), purity)
            }
            "Check" => {
                let test = line.known("a test", crate::Test::named)?;
                let reports = &mut self.parser.program.reports;
                let report = match line.id("report") {
                    Some(number) if (number as usize) < reports.len() => crate::ReportId(number),
                    // The text does not say what is reported, so any new number will do.
                    Some(_) => reports.push(Default::default()),
                    None => return line.expected("a report"),
                };
                line.expect("(")?;
                let inputs = line.list(")", |line| self.operand(line))?;
                if inputs.len() > 4 {
                    return line.error("a check has at most four operands");
                }
                Op::Check(test, report, inputs[..].into())
            }
            "Splat" => Op::Splat(self.operand(line)?),
            "ExtractLane" => Op::ExtractLane(self.operand(line)?, lane(line)?),
            "InsertLane" => {
                let [vector, value] = self.operands(line)?;
                Op::InsertLane(vector, value, lane(line)?)
            }
            "Copy" => {
                let ([to, from], size) = (self.operands(line)?, byte_count(line)?);
                Op::Copy { to, from, size }
            }
            "Fill" => {
                let (to, size) = (self.operand(line)?, byte_count(line)?);
                let byte = line.expect("of").and_then(|()| line.number())?;
                Op::Fill { to, byte, size }
            }
            "CompareExchange" => {
                let [address, expected, new] = self.operands(line)?;
                Op::CompareExchange {
                    address,
                    expected,
                    new,
                }
            }
            "Fence" => Op::Fence(bracketed(line, |line| line.known("a fence", Fence::named))?),
            "ThreadLocal" => Op::ThreadLocal(self.parser.reference(line)?),
            "VaStart" => Op::VaStart(self.operand(line)?),
            "Allocate" => Op::Allocate(
                line.known("a kind of allocation", Allocation::named)?,
                self.operand(line)?,
            ),
            "Release" => Op::Release(self.operand(line)?),
            "ThreadPointer" => Op::ThreadPointer,
            "FrameAddress" => Op::FrameAddress,
            "ReturnAddress" => Op::ReturnAddress,
            "StackMark" => Op::StackMark,
            "Breakpoint" => Op::Breakpoint,
            _ => {
                *line = start;
                let op = packed(line)?;
                self.operands(line).map(|[a, b]| Op::Packed(op, a, b))?
            }
        })
    }

    fn call(&mut self, line: &mut Scanner, results: &[Value]) -> Parsed<Value> {
        let callee = self.operand(line)?;
        line.expect("(")?;
        let arguments = line.list(")", |line| self.operand(line))?;
        let throws = line.try_word(|word| match word {
            "never_throws" => Some(Throws::Never),
            "terminates" => Some(Throws::Terminates),
            _ => None,
        });
        let is_opaque = line.eat("opaque");
        let is_tail = line.eat("tail");
        let mut method = None;
        if line.eat("guess(") {
            let overriders = line.list(")", |line| self.parser.reference(line))?;
            method = Some(self.parser.program.methods.push(crate::Method {
                function: None,
                overriders,
            }));
        }
        let scope = if line.eat("in") {
            self.scope(line)?
        } else {
            ScopeId::ROOT
        };
        let written = signatures::parse(line)?;
        let signature =
            self.signature(line, written, &self.types(&arguments), &self.types(results))?;
        results
            .iter()
            .for_each(|&result| self.body.values[result].op = Op::Result);
        let call = self.body.calls.push(Call {
            callee,
            signature,
            arguments: arguments.into(),
            results: results.into(),
            throws: throws.unwrap_or(Throws::Propagates),
            is_opaque,
            is_tail,
            method,
        });
        let (op, site) = (
            Op::Call(call),
            Site {
                scope,
                ..Site::NONE
            },
        );
        Ok(self.body.values.push(Inst::new(op, None, site)))
    }

    /// The exit and its edges, if the line holds one.
    fn exit(&mut self, line: &mut Scanner) -> Parsed<Option<(Exit, Vec<Edge>)>> {
        let start = *line;
        let exit = match line.word() {
            "Jump" => Exit::Jump,
            "Branch" => Exit::Branch(self.operand(line)?),
            "Switch" => {
                let test = self.operand(line)?;
                line.expect("{")?;
                Exit::Switch(test, line.list("}", case)?.into())
            }
            "Invoke" => {
                let mut catches = Catches::default();
                line.expect("{")?;
                line.list("}", |line| {
                    match line.eat("cleanup") {
                        true => catches.has_cleanup = true,
                        false => catches.clauses.push(self.clause(line)?),
                    }
                    Ok(())
                })?;
                Exit::Invoke(Box::new(catches))
            }
            "Return" => Exit::Return(line.list("", |line| self.operand(line))?.into()),
            "Resume" => self.operands(line).map(|[a, b]| Exit::Resume(a, b))?,
            "Terminate" => Exit::Terminate(self.operand(line)?),
            "Unreachable" => Exit::Unreachable,
            "Trap" => Exit::Trap,
            _ => {
                *line = start;
                return Ok(None);
            }
        };
        if exit != Exit::Jump && !line.is_done() {
            line.expect(",")?;
        }
        Ok(Some((exit, line.list("", |line| self.edge(line))?)))
    }

    fn edge(&mut self, line: &mut Scanner) -> Parsed<Edge> {
        let is_defined = |&block: &u32| self.is_labelled.get(block as usize) == Some(&true);
        let Some(to) = line.id("b").filter(is_defined).map(BlockId) else {
            return line.error("expected a block of this function");
        };
        let arguments = match line.eat("(") {
            true => line.list(")", |line| self.operand(line))?.into(),
            false => crate::Values::new(),
        };
        Ok(Edge { to, arguments })
    }
}

fn constant(line: &mut Scanner) -> Parsed<(Op, Scalar)> {
    let (start, text) = (*line, line.numeral());
    let (bits, ty) = if line.eat(":") {
        (text.parse().ok(), line.scalar()?)
    } else if let Some(number) = text.strip_suffix('f') {
        (
            number.parse().ok().map(|it: f32| it.to_bits().into()),
            Scalar::F32,
        )
    } else if text.contains(['.', 'e']) {
        (text.parse().ok().map(f64::to_bits), Scalar::F64)
    } else {
        (text.parse().ok().map(|it: i64| it as u64), Scalar::I64)
    };
    bits.map_or_else(
        || start.expected("an operand"),
        |bits| Ok((Op::Const(bits), ty)),
    )
}

fn bracketed<'a, T>(
    line: &mut Scanner<'a>,
    inner: impl FnOnce(&mut Scanner<'a>) -> Parsed<T>,
) -> Parsed<T> {
    line.expect("(")?;
    let inner = inner(line)?;
    line.expect(")").map(|()| inner)
}

fn lane(line: &mut Scanner) -> Parsed<u8> {
    line.expect(",").and_then(|()| line.expect("lane"))?;
    line.number()
}

fn byte_count(line: &mut Scanner) -> Parsed<u32> {
    let count = line.expect(",").and_then(|()| line.number())?;
    line.expect("bytes").map(|()| count)
}

fn case(line: &mut Scanner) -> Parsed<Case> {
    let low = line.number()?;
    let high = if line.eat("to") { line.number()? } else { low };
    line.expect(":").and_then(|()| line.expect("edge"))?;
    Ok(Case {
        low,
        high,
        edge: line.number()?,
    })
}

fn packed(line: &mut Scanner) -> Parsed<Packed> {
    use Packed::*;
    let with_lanes = line.try_word(|word| -> Option<fn(u8) -> Packed> {
        match word {
            "Quads" => Some(Quads),
            "LowWords" => Some(LowWords),
            "HighWords" => Some(HighWords),
            _ => None,
        }
    });
    if let Some(op) = with_lanes {
        return bracketed(line, Scanner::number).map(op);
    }
    line.choice(
        "an instruction or an exit",
        &[
            Min,
            Max,
            UMin,
            UMax,
            SAddSaturating,
            UAddSaturating,
            SSubSaturating,
            USubSaturating,
            UAverage,
            SNarrow,
            UNarrow,
            MultiplyPairs,
            MultiplyLow,
            LowToDoubles,
            DoublesToFloats,
            SignMask,
            InterleaveLow,
            InterleaveHigh,
        ],
    )
}
