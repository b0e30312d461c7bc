//! Translates snippets, and the operations on wide vectors, which all become snippets.
//!
//! Cranelift sees only their markers, and holds a wide vector as an `i64x2`. See
//! [`rewrite`](crate::x86_64::rewrite) for what becomes of both.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};
use cxxlift_abi::{Convention, Error};
use cxxlift_ir::{Convert, Half, Op, Scalar, Signature, Value};
use smallvec::SmallVec;

use super::address::Place;
use super::memory::FLAGS;
use super::{Translator, clif_type};
use crate::x86_64::rewrite::{Site, marker};
use crate::x86_64::snippet::{Input, Snippet, Width, lanes};

/// An input of a snippet.
#[derive(Clone, Copy)]
enum Given {
    Own(Value),
    Translated(clif::Value, Scalar),
}

impl Translator<'_, '_> {
    pub(super) fn snippet(
        &mut self,
        text: &str,
        operands: &[Value],
        result: Option<Scalar>,
    ) -> Option<clif::Value> {
        let operands: SmallVec<[_; 4]> = operands.iter().map(|&it| Given::Own(it)).collect();
        self.run(text, &operands, result)
    }

    fn compute(&mut self, text: &str, inputs: &[Given], result: Scalar) -> clif::Value {
        (self.run(text, inputs, Some(result))).expect("a snippet with a type gives a value")
    }

    fn run(&mut self, text: &str, given: &[Given], result: Option<Scalar>) -> Option<clif::Value> {
        let describe = |given: &Given| match *given {
            Given::Own(value) => Input {
                ty: self.body.ty(value),
                constant: self.constant_bytes(value).and_then(|bytes| {
                    let (low, high) = bytes.split_at(bytes.len().min(8));
                    let bits = low
                        .iter()
                        .rev()
                        .fold(0, |bits, &it| bits << 8 | u64::from(it));
                    high.iter().all(|&it| it == 0).then_some(bits)
                }),
            },
            Given::Translated(_, ty) => Input { ty, constant: None },
        };
        let inputs: SmallVec<[Input; 4]> = given.iter().map(describe).collect();
        let snippet = match Snippet::new(text, &inputs, result, self.body.instruction_set) {
            Ok(snippet) => snippet,
            Err(error) => {
                self.state.failure = Some(error);
                return result.map(|ty| self.constant(clif_type(ty), 0));
            }
        };
        // All inputs are computed first, so that only moves come between the markers.
        let mut values = SmallVec::<[_; 4]>::new();
        for (index, (&given, input)) in given.iter().zip(inputs).enumerate() {
            if let Some(width) = snippet.reads(index) {
                values.push((index, self.input(given, input, width)));
            }
        }
        let site = self.state.sites.len();
        let has_result = result.is_some();
        self.state.sites.push(Site::Snippet {
            snippet,
            has_result,
        });
        for (index, value) in values {
            let frame = self.frame_base();
            self.ins()
                .store(FLAGS, value, frame, marker(site, Some(index)));
        }
        let Some(ty) = result else {
            self.mark(site);
            return None;
        };
        let frame = self.frame_base();
        let value = self
            .ins()
            .load(clif_type(ty), FLAGS, frame, marker(site, None));
        // This keeps the load from becoming an operand of the instruction that uses it.
        self.ins().sequence_point();
        Some(value)
    }

    /// An input in a register of the right kind.
    fn input(&mut self, given: Given, input: Input, width: Width) -> clif::Value {
        let value = match (given, input.constant) {
            // Cranelift would store it without a register.
            (_, Some(bits)) if !width.is_vector() => {
                return self.compute(&format!("mov $r,{}", bits as i64), &[], input.ty);
            }
            (Given::Own(value), _) => self.value(value),
            (Given::Translated(value, _), _) => value,
        };
        match self.type_of(value) {
            ty if ty.is_int() && width.is_vector() => {
                let count = self.reinterpret_low(types::I32, value);
                self.ins().scalar_to_vector(types::I32X4, count)
            }
            _ => value,
        }
    }

    fn frame_base(&mut self) -> clif::Value {
        let slot = self.frame_slot();
        self.ins().stack_addr(types::I64, slot, 0)
    }

    fn mark(&mut self, site: usize) {
        let (frame, zero) = (self.frame_base(), self.constant(types::I8, 0));
        self.ins().store(FLAGS, zero, frame, marker(site, None));
    }

    /// Marks the call that comes next, if it has a wide vector in a register.
    pub(super) fn mark_wide_arguments(&mut self, signature: &Signature) {
        if self.survey.widest.is_none() {
            return;
        }
        // Cranelift would keep values in the registers of which such a callee preserves only a part.
        if signature.convention == Convention::Microsoft {
            self.state.failure = Some(Error::new(
                "calling an 'ms_abi' function from one that uses wide vectors is not supported",
            ));
        }
        if signature.parameters.iter().any(|it| it.ty().is_wide()) {
            self.state.sites.push(Site::WideArguments);
            self.mark(self.state.sites.len() - 1);
        }
    }

    /// The bytes of a constant, which may be joined from others.
    pub(super) fn constant_bytes(&self, value: Value) -> Option<SmallVec<[u8; 64]>> {
        let size = self.body.ty(value).size().get() as usize;
        let mut bytes: SmallVec<[u8; 64]> = match self.body.op(value) {
            Op::Const(bits) => bits.to_le_bytes()[..].into(),
            Op::Convert(Convert::Bits, same) if size >= 16 => self.constant_bytes(same)?,
            Op::Splat(lane) => self
                .constant_bytes(lane)?
                .iter()
                .copied()
                .cycle()
                .take(size)
                .collect(),
            Op::Join(low, high) => {
                let mut bytes = self.constant_bytes(low)?;
                bytes.extend(self.constant_bytes(high)?);
                bytes
            }
            _ => return None,
        };
        bytes.resize(size, 0);
        Some(bytes)
    }

    /// A vector that is made of constants.
    pub(super) fn constant_vector(&mut self, value: Value) -> Option<clif::Value> {
        let ty = self.body.ty(value);
        let is_vector = ty.is_wide() || matches!(ty, Scalar::Vector(_));
        let bytes = is_vector.then(|| self.constant_bytes(value))??;
        if let Ok(bytes) = bytes[..].try_into() {
            return Some(self.vector_constant(clif_type(ty), u128::from_le_bytes(bytes)));
        }
        if bytes.iter().all(|&byte| byte == 0) {
            return Some(self.wide_zero(ty));
        }
        let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(self.compute(&format!("vmovups $r,[={digits}]"), &[], ty))
    }

    pub(super) fn wide_zero(&mut self, ty: Scalar) -> clif::Value {
        self.compute("clobber $r; vxorps $rx,$rx,$rx", &[], ty)
    }

    pub(super) fn wide_join(&mut self, ty: Scalar, low: Value, high: Value) -> clif::Value {
        // The survey demotes only operands, so the lane itself may be out of reach.
        if low == high
            && self.survey.demoted.is_empty()
            && let Some(lane) = self.repeated_lane(low)
            && let Some(text) = lanes::broadcast(self.body.ty(lane))
            && self.body.instruction_set.has("avx2")
            && (ty == Scalar::Vector256 || self.body.ty(lane).size().get() >= 4)
        {
            // A number that is in a vector register already needs no smaller vector first.
            let source = if self.body.ty(lane).is_float() {
                lane
            } else {
                low
            };
            return self.compute(&text, &[Given::Own(source)], ty);
        }
        let text = match (ty, self.body.op(high)) {
            (_, Op::Undefined) => {
                let low = self.value(low);
                return self.reinterpret(clif_type(ty), low);
            }
            (Scalar::Vector256, _) => "vinsertf128 $r,$0y,$1,1",
            _ => "vinsertf64x4 $r,$0z,$1,1",
        };
        self.compute(text, &[Given::Own(low), Given::Own(high)], ty)
    }

    /// The value that is in every lane of a vector.
    fn repeated_lane(&self, vector: Value) -> Option<Value> {
        match self.body.op(vector) {
            Op::Splat(lane) => Some(lane),
            Op::Convert(Convert::Bits, same) => self.repeated_lane(same),
            Op::Join(low, high) if low == high => self.repeated_lane(low),
            _ => None,
        }
    }

    pub(super) fn wide_half(&mut self, half: Half, whole: Value, ty: Scalar) -> clif::Value {
        let text = match (half, ty) {
            (Half::Low, _) => {
                let whole = self.value(whole);
                return self.reinterpret(clif_type(ty), whole);
            }
            (_, Scalar::Vector256) => "vextractf64x4 $r,$0,1",
            _ => "vextractf128 $r,$0,1",
        };
        self.compute(text, &[Given::Own(whole)], ty)
    }

    /// Loads a value of any type.
    pub(super) fn load_scalar(&mut self, ty: Scalar, place: Place) -> clif::Value {
        if !ty.is_wide() {
            return self.load(clif_type(ty), place);
        }
        let (memory, inputs) = self.memory_operand(place);
        self.compute(&format!("vmovups $r,{memory}"), &inputs, ty)
    }

    /// Stores a value of any type.
    pub(super) fn store_scalar(&mut self, ty: Scalar, place: Place, value: clif::Value) {
        if !ty.is_wide() {
            return self.store(place, value);
        }
        let (memory, mut inputs) = self.memory_operand(place);
        let text = format!("vmovups {memory},${}", inputs.len());
        inputs.push(Given::Translated(value, ty));
        self.run(&text, &inputs, None);
    }

    /// A place as a snippet writes it, and the first inputs of that snippet.
    fn memory_operand(&mut self, place: Place) -> (String, SmallVec<[Given; 4]>) {
        if let Place::Frame(position) = place
            && (self.frame.anchored).is_none_or(|anchored| position < anchored.start)
        {
            return (format!("[rsp+{position}]"), SmallVec::new());
        }
        let (address, displacement) = self.operand(place);
        let dfg = &self.builder.func.dfg;
        let definition = |value| dfg.value_def(value).inst().map(|inst| dfg.insts[inst]);
        let operands = |value, wanted| match definition(value)? {
            InstructionData::Binary { opcode, args } if opcode == wanted => Some(args),
            _ => None,
        };
        let number = |value| match definition(value)? {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits()),
            _ => None,
        };
        let word = |value| Given::Translated(value, Scalar::I64);
        let is_sum_of_registers =
            |sum: &[clif::Value; 2]| sum.iter().all(|&it| number(it).is_none());
        let Some([base, index]) = operands(address, Opcode::Iadd).filter(is_sum_of_registers)
        else {
            return (format!("[$0+{displacement}]"), [word(address)][..].into());
        };
        let scaled = operands(index, Opcode::Ishl).and_then(|[index, count]| {
            Some((index, number(count).filter(|it| (0..4).contains(it))?))
        });
        let (index, count) = scaled.unwrap_or((index, 0));
        let text = format!("[$0+$1*{}+{displacement}]", 1 << count);
        (text, [word(base), word(index)][..].into())
    }
}
