//! Shuffles, which pick the lanes of a vector from two others.
//!
//! A run of lanes is a half of a source, or a half of a half. Other shuffles are one instruction if there
//! is one, else two shuffles of half the size, and at last a move of each lane.

use cxxlift_abi::{Result, TypeId};
use cxxlift_backend::snippet::lanes::{self, Shuffle};
use cxxlift_ir::{self as ir, Half, Lane, Op, Packed, Scalar};

use super::kinds::Kind;
use super::{Builder, Value};

/// The one instruction that picks these lanes of two vectors, with its lanes and its two sources.
fn shuffle_instruction(lane: Lane, indices: &[u32]) -> Option<(Packed, Lane, [usize; 2])> {
    let lanes = indices.len() as u32;
    let source = |index: u32| (index / lanes) as usize;
    let fields = |four: &[u32]| {
        four.iter()
            .rev()
            .fold(0, |bits, index| bits << 2 | *index as u8 & 3)
    };
    let quads = match *indices {
        [a, b] => Some([2 * a, 2 * a + 1, 2 * b, 2 * b + 1]),
        [a, b, c, d] => Some([a, b, c, d]),
        _ => None,
    };
    if let Some(quads @ [a, b, c, d]) = quads
        && (a / 4, c / 4) == (b / 4, d / 4)
    {
        let sources = [a, c].map(|index| index as usize / 4);
        return Some((Packed::Quads(fields(&quads)), Lane::I32, sources));
    }
    let sources = [source(indices[0]), source(indices[1])];
    for (op, first) in [
        (Packed::InterleaveLow, 0),
        (Packed::InterleaveHigh, lanes / 2),
    ] {
        let expected =
            (0..lanes).map(|at| sources[at as usize % 2] as u32 * lanes + first + at / 2);
        if expected.eq(indices.iter().copied()) {
            return Some((op, lane, sources));
        }
    }
    match indices.split_at_checked(4)? {
        (low, [4, 5, 6, 7]) if low.iter().all(|&index| index < 4) => {
            Some((Packed::LowWords(fields(low)), lane, [0, 0]))
        }
        ([0, 1, 2, 3], high @ [_, _, _, _]) if high.iter().all(|index| (4..8).contains(index)) => {
            Some((Packed::HighWords(fields(high)), lane, [0, 0]))
        }
        _ => None,
    }
}

/// # Shuffles
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int4 f(int4 a, int4 b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
/// # let model = module.model_mut();
/// let int4 = model.intern(Type::Vector(TypeId::INT, 4))?;
/// # let ty = model.function_type(int4, [int4; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (a, b) = (builder.argument(0)?, builder.argument(1)?);
/// let mixed = builder.shuffle(int4, [a, b], &[0, 4, 1, 5])?;
/// builder.ret(mixed)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A vector of type `ty` made of the given lanes, which are counted through both sources.
    pub fn shuffle(&mut self, ty: TypeId, sources: [Value; 2], indices: &[u32]) -> Result<Value> {
        self.own(sources[0].builder)?;
        self.typed_as(sources[1], sources[0].ty, "the second source")?;
        let (ty, (part, lanes)) = (self.checked_type(ty)?, self.parts_of(sources[0].ty)?);
        if let Some(index) = indices.iter().find(|&&index| index / 2 >= lanes) {
            return self.fail(format!("two vectors of {lanes} lanes have no lane {index}"));
        }
        let count = indices.len() as u32;
        if self.parts_of(ty)? == (part, count) && matches!(self.kind(ty), Kind::Vector(..)) {
            let is_one_source = sources[0].raw == sources[1].raw;
            let own = |&index: &u32| if is_one_source { index % lanes } else { index };
            let indices: Vec<u32> = indices.iter().map(own).collect();
            if let Some(value) = self.shuffle_in_registers(ty, sources, &indices)? {
                return Ok(value);
            }
        }
        let part = |&index: &u32| self.part(sources[(index / lanes) as usize], index % lanes);
        let parts: Vec<Value> = indices.iter().map(part).collect::<Result<_>>()?;
        self.from_parts(ty, &parts)
    }

    fn shuffle_in_registers(
        &mut self,
        ty: TypeId,
        sources: [Value; 2],
        indices: &[u32],
    ) -> Result<Option<Value>> {
        let (lanes, count) = (self.parts_of(sources[0].ty)?.1, indices.len() as u32);
        if count == lanes {
            let first = indices[0];
            if first.is_multiple_of(lanes) && indices.iter().copied().eq(first..first + count) {
                return self
                    .bit_cast(sources[(first / lanes) as usize], ty)
                    .map(Some);
            }
            if let Some(value) = self.shuffle_at_once(ty, sources, indices)? {
                return Ok(Some(value));
            }
        }
        // The sources are cut down to the size of the result, if two of their halves are enough.
        if let Some(half_type) = self.half_type(sources[0].ty)?.filter(|_| count < lanes) {
            let size = lanes / 2;
            let first = indices[0] / size;
            let second = indices
                .iter()
                .map(|index| index / size)
                .find(|&it| it != first);
            let chosen = [first, second.unwrap_or(first)];
            let moved = |&index: &u32| {
                let source = chosen.iter().position(|&it| it == index / size)?;
                Some(source as u32 * size + index % size)
            };
            let Some(indices) = indices.iter().map(moved).collect::<Option<Vec<u32>>>() else {
                return Ok(None);
            };
            let mut half = |number: u32| {
                let half = [Half::Low, Half::High][number as usize % 2];
                self.half(sources[number as usize / 2], half, half_type)
            };
            let low = half(first)?;
            let halves = [low, second.map_or(Ok(low), half)?];
            return self.shuffle(ty, halves, &indices).map(Some);
        }
        let Some(half_type) = self.half_type(ty)? else {
            return Ok(None);
        };
        let (low, high) = indices.split_at(indices.len() / 2);
        let first = self.shuffle(half_type, sources, low)?;
        let second = if low == high {
            first
        } else {
            self.shuffle(half_type, sources, high)?
        };
        self.join(ty, [first, second]).map(Some)
    }

    /// A shuffle whose result has the size of its sources, if that is the size of a register.
    fn shuffle_at_once(
        &mut self,
        ty: TypeId,
        sources: [Value; 2],
        indices: &[u32],
    ) -> Result<Option<Value>> {
        let Some(scalar) = self.register_for(ty)? else {
            return Ok(None);
        };
        let width = scalar.size().get() as u32 / indices.len() as u32;
        let lane = match (self.scalar(ty)?, width) {
            (Some(Scalar::Vector(lane)), _) => Some(lane),
            (None, 2) => Some(Lane::I16),
            _ => None,
        };
        let raws = [
            self.as_register(sources[0], lane.unwrap_or(Lane::I64))?,
            self.as_register(sources[1], lane.unwrap_or(Lane::I64))?,
        ];
        if let Some((op, view, operands)) = lane.and_then(|lane| shuffle_instruction(lane, indices))
        {
            let [a, b] = operands.map(|index| self.reinterpret(raws[index], Scalar::Vector(view)));
            let raw = self.inst(Op::Packed(op, a, b), Scalar::Vector(view));
            return self.register_value(raw, ty).map(Some);
        }
        if self.has_extensions() {
            let bytes = indices
                .iter()
                .flat_map(|index| index * width..(index + 1) * width);
            for Shuffle { text, table } in lanes::shuffles(&bytes.collect::<Vec<u32>>()) {
                let mut operands = ir::Values::from_slice(&raws);
                operands.extend(table.map(|table| self.constant_register(&table)));
                if let Some(raw) = self.try_snippet(Some(text), &operands, scalar) {
                    return self.register_value(raw, ty).map(Some);
                }
            }
        }
        let Some(lane) = lane else {
            return Ok(None);
        };
        let (mut raw, lanes) = (raws[0], indices.len() as u32);
        for (at, &index) in (0..).zip(indices).filter(|&(at, &index)| at != index) {
            let extract = Op::ExtractLane(raws[(index / lanes) as usize], (index % lanes) as u8);
            let part = self.inst(extract, lane.scalar());
            raw = self.inst(Op::InsertLane(raw, part, at as u8), Scalar::Vector(lane));
        }
        self.register_value(raw, ty).map(Some)
    }

    /// A register of 16, 32 or 64 bytes that holds these.
    fn constant_register(&mut self, bytes: &[u8]) -> ir::Value {
        if let Ok(bytes) = bytes.try_into() {
            return self.bits(Scalar::Vector(Lane::I64), u128::from_le_bytes(bytes));
        }
        let (low, high) = bytes.split_at(bytes.len() / 2);
        let (low, high) = (self.constant_register(low), self.constant_register(high));
        let ty = if bytes.len() == 32 {
            Scalar::Vector256
        } else {
            Scalar::Vector512
        };
        self.inst(Op::Join(low, high), ty)
    }
}
