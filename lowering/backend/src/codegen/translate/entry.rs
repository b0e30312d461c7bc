//! Translates a function's own side of a call: its parameters, its variable arguments and its results.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cxxlift_abi::{Bytes, Convention};
use cxxlift_ir::{BlockId, Home, Parameter, Piece, Signature, Value};
use smallvec::SmallVec;

use super::address::Place;
use super::float::x87;
use super::registers::{INTEGER_REGISTERS, Operands, Shape};
use super::{Translator, clif_type};
use crate::x86_64::X87;

/// The saved `%rbp` and the return address lie between the frame pointer and the arguments.
const ARGUMENT_AREA: i64 = 16;

/// Where a register is in the register save area, counting the general ones first.
fn saved_at(register: usize) -> u32 {
    (8 * register + 8 * register.saturating_sub(INTEGER_REGISTERS)) as u32
}

impl<'a> Translator<'a, '_> {
    fn own_signature(&self) -> &'a Signature {
        &self.program.signatures[self.body.signature]
    }

    /// Starts the entry block, and defines its parameters.
    pub(super) fn enter(&mut self) {
        let signature = self.own_signature();
        let mut shape = Shape::of(signature);
        let is_microsoft = signature.convention == Convention::Microsoft;
        let saves_registers = self.survey.starts_va_list && !is_microsoft;
        if saves_registers {
            shape.parameters.fill();
        }
        shape.write_to(&mut self.builder.func.signature);
        self.allow_tail_calls();
        if is_microsoft {
            self.take_microsoft_convention(signature);
        }
        let entry = self.builder.create_block();
        self.builder.append_block_params_for_function_params(entry);
        self.builder.switch_to_block(entry);
        let mut contents = Operands::from_slice(self.builder.block_params(entry));
        self.anchor_frame();
        self.write_canaries();
        if is_microsoft {
            contents = self.receive_microsoft(signature, &shape.parameters, &contents);
        }
        if saves_registers {
            let area = Place::Frame(self.frame.save_area);
            for (register, &content) in contents.iter().enumerate() {
                self.store(area.plus(saved_at(register)), content);
            }
        }
        let values = &self.body.blocks[BlockId::ENTRY].parameters;
        for (&parameter, &value) in signature.parameters.iter().zip(values) {
            let received = match parameter {
                Parameter::Memory { position, .. } => self.incoming(position),
                Parameter::Piece(Piece {
                    ty,
                    home: Home::Stack(position),
                    ..
                }) => {
                    let address = self.incoming(position);
                    self.load(clif_type(ty), Place::Pointer(address, 0))
                }
                Parameter::Piece(piece) => self.unpack(&shape.parameters, &contents, piece),
            };
            self.define(value, received);
        }
    }

    /// The address of a position in the argument area that the caller filled.
    pub(super) fn incoming(&mut self, position: Bytes) -> clif::Value {
        let frame = self.ins().get_frame_pointer(types::I64);
        (self.ins()).iadd_imm_s(frame, ARGUMENT_AREA + position.offset().get())
    }

    /// Sets `gp_offset`, `fp_offset`, `overflow_arg_area` and `reg_save_area` (psABI, 3.5.7).
    pub(super) fn va_start(&mut self, list: Value) {
        let signature = self.own_signature();
        if signature.convention == Convention::Microsoft {
            return self.microsoft_va_start(signature, list);
        }
        let integer = saved_at(signature.integer_registers.into());
        let vector = saved_at(INTEGER_REGISTERS + usize::from(signature.sse_registers));
        let fields = [
            (0, self.constant(types::I32, integer.into())),
            (4, self.constant(types::I32, vector.into())),
            (8, self.incoming(signature.stack_size)),
            (16, self.address(Place::Frame(self.frame.save_area))),
        ];
        let list = self.place(list, 0);
        for (offset, field) in fields {
            self.store(list.plus(offset), field);
        }
    }

    pub(super) fn leave(&mut self, results: &[Value]) {
        self.check_canaries();
        let signature = self.own_signature();
        if signature.has_result_address {
            let address = self.value(self.body.blocks[BlockId::ENTRY].parameters[0]);
            self.ins().return_(&[address]);
            return;
        }
        let pieces: SmallVec<[_; 4]> = (signature.results.iter().zip(results))
            .map(|(&piece, &result)| (piece, self.value(result)))
            .collect();
        // The results go in reverse, because `st(1)` must be pushed before `st(0)`.
        for &(piece, value) in pieces.iter().rev() {
            if matches!(piece.home, Home::X87(_)) {
                self.call_procedure(x87(X87::Push), &[value]);
            }
        }
        let mut contents = self.pack(&Shape::of(signature).results, &pieces);
        self.add_spare_result(&mut contents);
        self.ins().return_(&contents);
    }
}
