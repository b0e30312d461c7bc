//! Checks that a body in core form keeps the IR's invariants.
//!
//! Only what the entry reaches is checked. Ids are trusted to be within their tables.

use super::cfg::{Cfg, Dominators};
use super::text::{describe_exit, describe_inst};
use super::{
    Access, Binary, BlockId, Body, Call, Clause, Compare, Convert, EntityRef, Exit, Op, PrimaryMap,
    Purity, Scalar, ScopeId, Signature, SignatureId, Throws, Unary, Value,
};

type Verdict = Result<(), String>;

/// The first fault of a body, if it has one.
pub fn verify(body: &Body, signatures: &PrimaryMap<SignatureId, Signature>) -> Verdict {
    let mut cfg = Cfg::default();
    cfg.compute(body);
    let mut dominators = Dominators::default();
    dominators.compute(&cfg);
    let mut verifier = Verifier {
        body,
        signatures,
        cfg: &cfg,
        dominators,
        defined: vec![None; body.values.len()],
    };
    verifier.tables()?;
    // Definitions dominate their uses, so in reverse postorder each is met before its uses.
    let check = |&block| verifier.block(block).map_err(|e| format!("{block:?}: {e}"));
    cfg.order().iter().try_for_each(check)
}

fn require(holds: bool, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(fault.into()) }
}

struct Verifier<'a> {
    body: &'a Body,
    signatures: &'a PrimaryMap<SignatureId, Signature>,
    cfg: &'a Cfg,
    dominators: Dominators,
    /// For each value met so far, the block from which it is defined.
    defined: Vec<Option<BlockId>>,
}

impl<'a> Verifier<'a> {
    fn signature(&self) -> &'a Signature {
        &self.signatures[self.body.signature]
    }

    fn tables(&self) -> Verdict {
        let body = self.body;
        let mut scopes = body.scopes.iter().skip(1);
        let nest = scopes.all(|(id, scope)| scope.parent < id);
        require(nest, "a scope comes before its parent")?;
        let scoped = body.slots.values().all(|slot| self.has_scope(slot.scope));
        require(scoped, "a slot's scope does not exist")?;
        let entered = self.cfg.predecessors(BlockId::ENTRY);
        require(entered.is_empty(), "an edge leads to the entry")?;
        let expected = self.signature().parameters.iter().map(|p| p.ty());
        let agree = self.have_types(&body.blocks[BlockId::ENTRY].parameters, expected);
        require(agree, "the parameters differ from the signature")
    }

    fn has_scope(&self, scope: ScopeId) -> bool {
        self.body.scopes.is_valid(scope)
    }

    fn have_types(&self, values: &[Value], types: impl Iterator<Item = Scalar>) -> bool {
        let actual = values.iter().map(|&value| self.body.values[value].ty);
        actual.eq(types.map(Some))
    }

    fn define(&mut self, value: Value, block: BlockId) -> Verdict {
        match self.defined[value.index()].replace(block) {
            None => Ok(()),
            Some(_) => Err(format!("{value:?} is defined twice")),
        }
    }

    fn define_all(&mut self, values: &[Value], op: Op, block: BlockId) -> Verdict {
        values.iter().try_for_each(|&value| {
            let inst = &self.body.values[value];
            if inst.op != op || inst.ty.is_none() {
                return Err(format!("{value:?} is not a {op:?} with a type"));
            }
            self.define(value, block)
        })
    }

    fn operand(&self, value: Value, block: BlockId) -> Verdict {
        let inst = &self.body.values[value];
        let fault = |fault: &str| Err(format!("{value:?} {fault}"));
        let Some(ty) = inst.ty else {
            return fault("gives no value");
        };
        match inst.op {
            Op::Exception | Op::Selector => fault("is used outside an unwind edge"),
            Op::Recorded(_) => fault("is not in core form"),
            Op::Const(bits) if ty.size().get() < 8 && bits >> ty.size().bits().get() != 0 => {
                fault("has more bits than its type")
            }
            Op::Slot(..) | Op::Symbol(..) | Op::SelectorOf(_) if ty != Scalar::I64 => {
                fault("is not an I64")
            }
            op if op.floats() => Ok(()),
            _ => match self.defined[value.index()] {
                Some(home) if self.dominators.dominates(home, block) => Ok(()),
                _ => fault("is used where it may be undefined"),
            },
        }
    }

    fn block(&mut self, id: BlockId) -> Verdict {
        let body = self.body;
        let block = &body.blocks[id];
        self.define_all(&block.parameters, Op::Parameter, id)?;
        let mut invoked = None;
        for (index, &value) in block.insts.iter().enumerate() {
            let context = |fault| format!("{}: {fault}", describe_inst(body, value));
            self.inst(value, id).map_err(context)?;
            if let Op::Call(call) = body.op(value) {
                let call = &body.calls[call];
                if index + 1 == block.insts.len() && matches!(block.exit, Exit::Invoke(_)) {
                    invoked = Some(call);
                } else {
                    self.define_all(&call.results, Op::Result, id)?;
                }
            }
        }
        let verdict = self
            .exit(id, invoked)
            .and_then(|()| self.edges(id, invoked));
        verdict.map_err(|fault| format!("{}: {fault}", describe_exit(body, id)))
    }

    fn inst(&mut self, value: Value, block: BlockId) -> Verdict {
        let mut verdict = Ok(());
        self.body.operands(value, |operand| {
            if verdict.is_ok() {
                verdict = self.operand(operand, block);
            }
        });
        verdict?;
        let inst = &self.body.values[value];
        require(self.has_scope(inst.site.scope), "its scope does not exist")?;
        let is_listed = !inst.op.floats() && !matches!(inst.op, Op::Parameter | Op::Result);
        require(is_listed, "it does not belong in a block")?;
        let is_core = !matches!(inst.op, Op::Recorded(_));
        require(is_core, "it is not in core form")?;
        require(self.is_well_typed(inst.op, inst.ty), "its types are wrong")?;
        self.define(value, block)
    }

    fn is_well_typed(&self, op: Op, result: Option<Scalar>) -> bool {
        let ty = |value| self.body.ty(value);
        let is_address = |value| ty(value) == Scalar::I64;
        let can_access = |ty: Scalar, access| {
            !matches!(access, Access::Atomic | Access::Sequential) || ty.size().get() <= 8
        };
        let Some(result) = result else {
            return match op {
                Op::Store {
                    address,
                    value,
                    access,
                    ..
                } => {
                    let is_writable = access != Access::Invariant;
                    is_address(address) && is_writable && can_access(ty(value), access)
                }
                Op::Copy { to, from, .. } => is_address(to) && is_address(from),
                Op::Fill { to, .. } => is_address(to),
                Op::VaStart(list) => is_address(list) && self.signature().is_variadic,
                Op::Release(mark) => is_address(mark),
                Op::Check(_, _, inputs) => (inputs.as_slice().iter()).all(|&it| {
                    matches!(ty(it), Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
                }),
                Op::Fence(_) | Op::Breakpoint | Op::Snippet(_, _, Purity::Impure) => true,
                Op::Call(call) => self.is_call_well_typed(&self.body.calls[call]),
                _ => false,
            };
        };
        match op {
            Op::Unary(Unary::Move, a) => {
                use Scalar::{F32, F64, I32, I64, Vector};
                ty(a) == result && matches!(result, I32 | I64 | F32 | F64 | Vector(_))
            }
            Op::Unary(op, a) => {
                let on_floats = matches!(op, Unary::FNeg | Unary::FAbs | Unary::Sqrt);
                ty(a) == result && lane(result).is_float() == on_floats
            }
            Op::Binary(op, a, b) => {
                use Binary::{
                    And, FAdd, FDiv, FMul, FSub, Or, RotateLeft, RotateRight, SShr, Shl, UShr, Xor,
                };
                let on_integers = lane(result).is_integer();
                let is_uniform = ty(b) == result;
                let is_valid = match op {
                    Shl | UShr | SShr | RotateLeft | RotateRight => {
                        on_integers && (is_word(ty(b)) || is_vector(result) && is_uniform)
                    }
                    FAdd | FSub | FMul | FDiv => is_uniform && !on_integers,
                    And | Or | Xor => is_uniform && (on_integers || is_vector(result)),
                    _ => is_uniform && on_integers,
                };
                ty(a) == result && is_valid
            }
            Op::Compare(op, a, b) => {
                use Compare::{FEq, FLe, FLt, FNe, FUnordered};
                let on_floats = matches!(op, FEq | FNe | FLt | FLe | FUnordered);
                let gives = match is_vector(ty(a)) {
                    true => is_vector(result) && lane(result).size() == lane(ty(a)).size(),
                    false => result == Scalar::I8,
                };
                ty(a) == ty(b) && lane(ty(a)).is_float() == on_floats && gives
            }
            Op::Overflows(_, a, b) => ty(a) == ty(b) && is_word(ty(a)) && result == Scalar::I8,
            Op::Convert(op, a) => can_convert(op, ty(a), result),
            Op::Select(test, a, b) => ty(test).is_integer() && ty(a) == result && ty(b) == result,
            Op::Join(low, high) => [ty(low), ty(high)].map(Some) == [result.half(); 2],
            Op::Half(_, a) => ty(a).half() == Some(result),
            Op::Snippet(..) => true,
            Op::Packed(op, a, b) => {
                ty(a) == ty(b)
                    && matches!(ty(a), Scalar::Vector(of) if op.result(of) == Some(result))
            }
            Op::Splat(a) => is_vector(result) && ty(a) == lane(result),
            Op::ExtractLane(vector, index) => has_lane(ty(vector), index, result),
            Op::InsertLane(vector, a, index) => {
                ty(vector) == result && has_lane(result, index, ty(a))
            }
            Op::Load {
                address, access, ..
            } => is_address(address) && can_access(result, access),
            Op::Update(_, address, a) => is_address(address) && is_word(result) && ty(a) == result,
            Op::CompareExchange {
                address,
                expected,
                new,
            } => is_address(address) && is_word(result) && [ty(expected), ty(new)] == [result; 2],
            Op::Allocate(_, size) => is_address(size) && result == Scalar::I64,
            Op::ThreadLocal(_)
            | Op::ThreadPointer
            | Op::FrameAddress
            | Op::ReturnAddress
            | Op::StackMark => result == Scalar::I64,
            _ => false,
        }
    }

    fn is_call_well_typed(&self, call: &Call) -> bool {
        let signature = &self.signatures[call.signature];
        let parameters = signature.parameters.iter().map(|parameter| parameter.ty());
        self.body.ty(call.callee) == Scalar::I64
            && self.have_types(&call.arguments, parameters)
            && self.have_types(&call.results, signature.results.iter().map(|r| r.ty))
    }

    fn exit(&self, id: BlockId, invoked: Option<&Call>) -> Verdict {
        let block = &self.body.blocks[id];
        let mut operands = Vec::new();
        block.exit.operands(|operand| operands.push(operand));
        let check = |&operand| self.operand(operand, id);
        operands.iter().try_for_each(check)?;
        let has_scope = self.has_scope(block.exit_site.scope);
        require(has_scope, "its scope does not exist")?;
        let (ty, edges) = (|value| self.body.ty(value), block.edges.len());
        let is_valid = match &block.exit {
            Exit::Jump => edges == 1,
            Exit::Branch(test) => edges == 2 && ty(*test).is_integer(),
            Exit::Switch(test, cases) => {
                let mut ranges = cases.iter();
                edges > 0
                    && is_word(ty(*test))
                    && ranges.all(|case| case.low <= case.high && (case.edge as usize) < edges)
                    && cases.windows(2).all(|pair| pair[0].high < pair[1].low)
            }
            Exit::Invoke(catches) => {
                let mut inner = catches.clauses.iter().rev().skip(1);
                edges == 2
                    && invoked.is_some_and(|call| call.throws == Throws::Propagates)
                    && inner.all(|&clause| clause != Clause::Any)
            }
            Exit::Return(values) => {
                let results = self.signature().results.iter().map(|result| result.ty);
                edges == 0 && self.have_types(values, results)
            }
            Exit::Resume(..) | Exit::Terminate(_) | Exit::Unreachable | Exit::Trap => {
                edges == 0 && operands.iter().all(|&value| ty(value) == Scalar::I64)
            }
        };
        require(is_valid, "its operands or edges do not suit it")
    }

    fn edges(&mut self, id: BlockId, invoked: Option<&Call>) -> Verdict {
        let body = self.body;
        let edges = &body.blocks[id].edges;
        for (index, edge) in edges.iter().enumerate() {
            for &argument in &edge.arguments {
                let is_of_the_call = invoked.is_some_and(|call| match index {
                    0 => call.results.contains(&argument),
                    _ => matches!(body.op(argument), Op::Exception | Op::Selector),
                });
                if !is_of_the_call {
                    self.operand(argument, id)?;
                }
            }
            let parameters = body.blocks[edge.to].parameters.iter();
            let types = parameters.filter_map(|&parameter| body.values[parameter].ty);
            let agree = self.have_types(&edge.arguments, types);
            require(agree, "its arguments differ from the block's parameters")?;
        }
        if let Some(call) = invoked {
            // Beyond the normal edge, the call's results are defined only if no other edge enters its
            // target.
            let to = edges[0].to;
            let entries = self.cfg.predecessors(to).iter();
            let mut entries = entries.filter(|edge| !self.dominators.dominates(to, edge.from));
            let is_sole_entry = entries.next().is_some_and(|edge| edge.from == id);
            if is_sole_entry && entries.next().is_none() {
                self.define_all(&call.results, Op::Result, to)?;
            }
        }
        Ok(())
    }
}

fn is_word(ty: Scalar) -> bool {
    ty.is_integer() && ty != Scalar::I128
}

fn is_vector(ty: Scalar) -> bool {
    matches!(ty, Scalar::Vector(_))
}

/// The type of a vector's lanes, or any other type itself.
fn lane(ty: Scalar) -> Scalar {
    match ty {
        Scalar::Vector(lane) => lane.scalar(),
        _ => ty,
    }
}

fn has_lane(vector: Scalar, index: u8, ty: Scalar) -> bool {
    is_vector(vector) && lane(vector) == ty && u64::from(index) * ty.size().get() < 16
}

fn can_convert(op: Convert, from: Scalar, to: Scalar) -> bool {
    if op == Convert::Bits {
        return from.size() == to.size();
    }
    let has_same_lanes = is_vector(from) == is_vector(to)
        && (!is_vector(from) || lane(from).size() == lane(to).size());
    let (from, to) = (lane(from), lane(to));
    let integers = from.is_integer() && to.is_integer();
    has_same_lanes
        && match op {
            Convert::ZeroExtend | Convert::SignExtend => integers && from.size() < to.size(),
            Convert::Truncate => integers && from.size() > to.size(),
            Convert::SignedToFloat | Convert::UnsignedToFloat => from.is_integer() && to.is_float(),
            Convert::FloatToSigned | Convert::FloatToUnsigned => from.is_float() && to.is_integer(),
            _ => from.is_float() && to.is_float() && from != to,
        }
}
